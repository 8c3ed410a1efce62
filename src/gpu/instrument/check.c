// Checking one access: choosing its bounds, the test in registers, and the question asked when that fails.
#include "gpu/instrument/protocol.h"
#include "gpu/instrument/rewriter.h"

#include <inttypes.h>
#include <string.h>

// Beyond this many slots, checks share one for each argument and add their own offsets.
enum { MAX_TAILORED_SLOTS = 32 };

static uint32_t argument_offset(const struct ptx_origin *origin)
{
    return origin->variable->offset_bytes + origin->offset_bytes;
}

// Returns the slot's offset in the appended parameter.
static size_t find_slot(struct rewriter *rewriter, struct slot wanted)
{
    __typeof__(rewriter->result->slots) *slots = &rewriter->result->slots;
    size_t index = 0;
    while (index < slots->count && memcmp(&slots->items[index], &wanted, sizeof wanted) != 0)
        index++;
    if (index == slots->count)
        VECTOR_PUSH(slots, wanted);
    return sizeof(struct launch_header) + index * sizeof(struct bounds);
}

// Whether the argument has its shared slot, or there is room for one.
static bool reserve_slot(struct rewriter *rewriter, const struct ptx_origin *origin)
{
    if (!rewriter->result->has_header)
        return false;
    uint32_t offset = argument_offset(origin);
    if (map_get(&rewriter->slot_arguments, &offset, sizeof offset))
        return true;
    size_t slots = MAX_TAILORED_SLOTS + rewriter->slot_arguments.count + 1;
    if (round_up(rewriter->function->parameter_bytes, sizeof(uint64_t)) + sizeof(struct launch_header) +
            slots * sizeof(struct bounds) >
        MAX_PARAMETER_BYTES)
        return false;
    map_put(&rewriter->slot_arguments, &offset, sizeof offset, rewriter);
    return true;
}

static uint32_t find_cache(struct rewriter *rewriter, const struct check *check)
{
    const struct ptx_origin *origin = &check->origin;
    uint32_t key[3] = {origin->root};
    if (origin->root == ROOT_VALUE) {
        key[1] = origin->instruction;
        key[2] = origin->value_register;
        rewriter->steps[origin->instruction].is_root = true;
    } else if (origin->root == ROOT_ARGUMENT) {
        key[1] = argument_offset(origin);
    } else if (check->access.base->kind == OPERAND_REGISTER) {
        key[1] = facts_ancestor(&rewriter->facts, check->access.base->index);
    }
    uintptr_t number = (uintptr_t)map_get(&rewriter->cache_numbers, key, sizeof key);
    if (!number) {
        VECTOR_PUSH(&rewriter->caches, (struct cache){origin->root == ROOT_VALUE, key[1], key[2]});
        number = rewriter->caches.count;
        map_put(&rewriter->cache_numbers, key, sizeof key, (void *)number);
    }
    return number - 1;
}

static bool is_dynamic_shared(const struct ptx_variable *variable)
{
    return variable->space == SPACE_SHARED && !variable->bytes;
}

// `argument` is the instruction that loaded a pointer which may be taken to be aligned.
static bool is_surely_aligned(const struct rewriter *rewriter, const struct access *access,
                              const struct ptx_instruction *argument)
{
    struct fact fact = facts_of(&rewriter->facts, access->base);
    return access->align_bytes == 1 ||
           (access->offset % access->align_bytes == 0 && (!fact.assumption || fact.assumption == argument) &&
            fact.zero_bits >= (unsigned)__builtin_ctz(access->align_bytes));
}

static bool is_proven(const struct rewriter *rewriter, const struct access *access)
{
    struct fact fact = facts_of(&rewriter->facts, access->base);
    if (access->space == SPACE_PARAM && access->base->kind == OPERAND_VARIABLE)
        return true;
    return fact.is_bounded && fact.variable && !access->count && access->offset >= 0 &&
           range_holds(0, fact.variable->bytes, fact.max + access->offset, access->bytes) &&
           is_surely_aligned(rewriter, access, NULL);
}

static enum method choose_method(struct rewriter *rewriter, struct check *check)
{
    struct ptx_origin *origin = &check->origin;
    enum ptx_space space = check->access.space;
    bool is_global = space == SPACE_GENERIC || space == SPACE_GLOBAL;
    if (origin->root == ROOT_VARIABLE) {
        const struct ptx_variable *variable = origin->variable;
        bool is_reachable =
            space == variable->space || (space == SPACE_GENERIC && variable->space != SPACE_PARAM);
        bool can_go_by_address = is_global || space == SPACE_SHARED;
        if (is_reachable && (variable->bytes || is_dynamic_shared(variable)) &&
            (!origin->is_loose || can_go_by_address))
            return BY_VARIABLE;
    }
    if (origin->root == ROOT_VARIABLE || !is_global)
        *origin = (struct ptx_origin){.index_is_loaded = origin->index_is_loaded};
    if (!is_global)
        return space == SPACE_SHARED ? BY_SHARED_WINDOW : BY_NOTHING;
    if (origin->root == ROOT_ARGUMENT && reserve_slot(rewriter, origin))
        return BY_SLOT;
    check->cache = find_cache(rewriter, check);
    return BY_CACHE;
}

void check_plan(struct rewriter *rewriter, uint32_t instruction)
{
    const struct ptx_instruction *original = &rewriter->function->instructions.items[instruction];
    struct accesses accesses = accesses_of(rewriter->function, original);
    struct step *step = &rewriter->steps[instruction];
    step->is_plain = accesses.is_plain;
    step->must_run = accesses.must_run;
    step->lanes = accesses.lanes;
    step->checks =
        accesses.count ? arena_alloc(&rewriter->arena, accesses.count * sizeof *step->checks) : NULL;
    for (size_t i = 0; i < accesses.count; i++) {
        const struct access *access = &accesses.items[i];
        struct check check = {.access = *access,
                              .origin = ptx_origin_of(rewriter->provenance, access->base),
                              .instruction = instruction,
                              .first = access->offset,
                              .end = access->offset + access->bytes};
        step->is_proven = is_proven(rewriter, access);
        if (step->is_proven || (check.method = choose_method(rewriter, &check)) == BY_NOTHING)
            continue;
        check.site = function_add_site(rewriter, instruction,
                                       (struct site){.kind = SITE_ACCESS,
                                                     .access = access->kind,
                                                     .align_bytes = access->align_bytes,
                                                     .origin = check.origin});
        step->checks[step->check_count++] = check;
    }
    if (accesses.is_unknown)
        function_add_site(rewriter, instruction, (struct site){.kind = SITE_UNCHECKED});
}

// Shared, local and constant addresses may be 32 bits wide.
static bool is_narrow(const struct rewriter *rewriter, const struct access *access)
{
    return access->base->kind == OPERAND_REGISTER &&
           ptx_type_bytes(rewriter->function->registers.items[access->base->index]) < sizeof(uint64_t);
}

static void emit_with(struct rewriter *rewriter, const char *opening, const struct ptx_operand *operand,
                      const struct ptx_renaming *renaming)
{
    fputs(opening, rewriter->out);
    ptx_print_operand(rewriter->out, operand, renaming);
    fputs(";\n", rewriter->out);
}

// Leaves the variable's address, as an access in that space sees it, in a 64-bit register.
static void emit_variable(struct rewriter *rewriter, const char *to, const struct ptx_variable *variable,
                          enum ptx_space space)
{
    EMIT(rewriter, "mov.u64 %s, %s;", to, variable->name);
    if (space == SPACE_GENERIC)
        EMIT(rewriter, "cvta.%s.u64 %s, %s;", ptx_space_name(variable->space), to, to);
}

// Leaves the base in %a.
static void emit_base(struct rewriter *rewriter, const struct access *access,
                      const struct ptx_renaming *renaming)
{
    if (access->base->kind == OPERAND_VARIABLE)
        emit_variable(rewriter, "%a", access->base->variable, access->space);
    else
        emit_with(rewriter, is_narrow(rewriter, access) ? "cvt.s64.s32 %a, " : "mov.b64 %a, ", access->base,
                  renaming);
}

// Leaves the part of the size that only the running code knows in %y.
static void emit_extra_bytes(struct rewriter *rewriter, const struct access *access)
{
    emit_with(rewriter, "mov.b32 %y, ", access->count, NULL);
    EMIT(rewriter, "mul.lo.u32 %%y, %%y, %u;", access->bytes_per_count);
}

// Leaves `offset` past the base, plus the access's varying size, in %b.
static void emit_end(struct rewriter *rewriter, const struct access *access, int64_t offset)
{
    EMIT(rewriter, "add.s64 %%b, %%a, %" PRId64 ";", offset);
    if (access->count) {
        emit_extra_bytes(rewriter, access);
        EMIT(rewriter, "cvt.u64.u32 %%d, %%y; add.s64 %%b, %%b, %%d;");
    }
}

// Half the work of comparing addresses, and it need not wait for the address.
static void emit_index_test(struct rewriter *rewriter, struct slot slot,
                            const struct ptx_instruction *scaling, const char *predicate,
                            const struct ptx_renaming *renaming)
{
    slot.stride_bytes = scaling->operands[2].value;
    slot.is_index_signed = scaling->form->types[0] == TYPE_S32;
    size_t offset = find_slot(rewriter, slot);
    const char *type = slot.is_index_signed ? "s32" : "u32";
    emit_with(rewriter, "mov.b32 %y, ", &scaling->operands[1], renaming);
    EMIT(rewriter, "ld.param.u32 %%x, [" HEADER_PARAMETER "+%zu];", offset + offsetof(struct bounds, low));
    EMIT(rewriter, "setp.ge.and.%s %s, %%y, %%x, %%fresh;", type, predicate);
    EMIT(rewriter, "ld.param.u32 %%x, [" HEADER_PARAMETER "+%zu];", offset + offsetof(struct bounds, high));
    EMIT(rewriter, "setp.le.and.%s %s, %%y, %%x, %s;", type, predicate, predicate);
}

static void emit_address_test(struct rewriter *rewriter, struct slot slot, const struct check *check,
                              const char *predicate)
{
    size_t offset = find_slot(rewriter, slot);
    EMIT(rewriter, "add.s64 %%b, %%a, %" PRId64 ";", check->first - slot.first);
    EMIT(rewriter, "ld.param.u64 %%d, [" HEADER_PARAMETER "+%zu];", offset + offsetof(struct bounds, low));
    EMIT(rewriter, "setp.ge.and.u64 %s, %%b, %%d, %%fresh;", predicate);
    emit_end(rewriter, &check->access, check->end - slot.end);
    EMIT(rewriter, "ld.param.u64 %%d, [" HEADER_PARAMETER "+%zu];", offset + offsetof(struct bounds, high));
    EMIT(rewriter, "setp.le.and.u64 %s, %%b, %%d, %s;", predicate, predicate);
}

// Returns whether it has settled the alignment too.
static bool emit_slot_test(struct rewriter *rewriter, const struct check *check, const char *predicate,
                           const struct ptx_renaming *renaming)
{
    const struct ptx_instruction *instructions = rewriter->function->instructions.items;
    const struct ptx_instruction *argument = &instructions[check->origin.instruction], *scaling = NULL;
    struct slot slot = {.argument_offset_bytes = argument_offset(&check->origin), .align_bytes = 1};
    bool is_tailored = rewriter->result->slots.count < MAX_TAILORED_SLOTS;
    bool assumes_alignment = is_tailored && is_surely_aligned(rewriter, &check->access, argument);
    if (is_tailored) {
        slot.first = check->first;
        slot.end = check->end;
        slot.align_bytes = assumes_alignment ? check->access.align_bytes : 1;
    }
    if (is_tailored && !check->access.count && argument->operands[0].kind == OPERAND_REGISTER)
        scaling =
            facts_indexing(&rewriter->facts, check->access.base, argument, &instructions[check->instruction]);
    if (scaling)
        emit_index_test(rewriter, slot, scaling, predicate, renaming);
    else
        emit_address_test(rewriter, slot, check, predicate);
    return assumes_alignment;
}

static void emit_cache_test(struct rewriter *rewriter, const struct check *check, const char *predicate)
{
    // Comparing the first byte with both ends rules out a range that wraps around.
    EMIT(rewriter, "add.s64 %%b, %%a, %" PRId64 ";", check->first);
    EMIT(rewriter, "setp.ge.u64 %s, %%b, %%low%u;", predicate, check->cache);
    EMIT(rewriter, "setp.le.and.u64 %s, %%b, %%high%u, %s;", predicate, check->cache, predicate);
    emit_end(rewriter, &check->access, check->end - 1);
    EMIT(rewriter, "setp.le.and.u64 %s, %%b, %%high%u, %s;", predicate, check->cache, predicate);
}

// Leaves the size of a variable, or without one of all shared memory, in %x.
static void emit_extent(struct rewriter *rewriter, const struct ptx_variable *variable)
{
    if (!variable)
        EMIT(rewriter, "mov.u32 %%x, %%total_smem_size; add.u32 %%x, %%x, %d;", SHARED_RESERVED_BYTES);
    else if (is_dynamic_shared(variable))
        EMIT(rewriter, "mov.u32 %%x, %%dynamic_smem_size;");
    else
        EMIT(rewriter, "mov.u32 %%x, %" PRIu64 ";", min_u64(variable->bytes, INT32_MAX));
}

// One unsigned comparison: the offset in the object, against the number of offsets that would do.
static void emit_offset_test(struct rewriter *rewriter, const struct check *check, const char *predicate)
{
    const struct ptx_variable *variable = check->method == BY_VARIABLE ? check->origin.variable : NULL;
    emit_extent(rewriter, variable);
    if (check->access.count) {
        emit_extra_bytes(rewriter, &check->access);
        EMIT(rewriter, "min.u32 %%y, %%y, %%x; sub.s32 %%x, %%x, %%y;");
        EMIT(rewriter, "setp.ne.s32 %%q, %%x, 0; selp.s32 %%x, %%x, -1, %%q;");
    }
    EMIT(rewriter, "sub.s32 %%x, %%x, %" PRId64 "; max.s32 %%x, %%x, 0;",
         (int64_t)min_u64(check->end - check->first, INT32_MAX) - 1);
    if (is_narrow(rewriter, &check->access) || !variable) {
        EMIT(rewriter, "cvt.u32.u64 %%y, %%a; add.s32 %%y, %%y, %" PRId32 ";", (int32_t)check->first);
        if (variable)
            EMIT(rewriter, "mov.u32 %%z, %s; sub.s32 %%y, %%y, %%z;", variable->name);
        else
            EMIT(rewriter, "and.b32 %%y, %%y, %d;", SHARED_OFFSET_MASK);
        EMIT(rewriter, "setp.lt.u32 %s, %%y, %%x;", predicate);
        return;
    }
    emit_variable(rewriter, "%d", variable, check->access.space);
    EMIT(rewriter, "sub.s64 %%b, %%a, %%d; add.s64 %%b, %%b, %" PRId64 ";", check->first);
    EMIT(rewriter, "cvt.u64.u32 %%d, %%x; setp.lt.u64 %s, %%b, %%d;", predicate);
}

void check_emit_test(struct rewriter *rewriter, const struct check *check, const char *predicate,
                     const struct ptx_renaming *renaming)
{
    const struct access *access = &check->access;
    bool is_aligned = is_surely_aligned(rewriter, access, NULL);
    emit_base(rewriter, access, renaming);
    if (check->method == BY_SLOT)
        is_aligned |= emit_slot_test(rewriter, check, predicate, renaming);
    else if (check->method == BY_CACHE)
        emit_cache_test(rewriter, check, predicate);
    else
        emit_offset_test(rewriter, check, predicate);
    if (is_aligned)
        return;
    uint32_t mask = access->align_bytes - 1;
    EMIT(rewriter, "cvt.u32.u64 %%x, %%a; and.b32 %%x, %%x, %u;", mask);
    EMIT(rewriter, "setp.eq.and.u32 %s, %%x, %u, %s;", predicate, (uint32_t)-access->offset & mask,
         predicate);
}

// Leaves the pointer that the access came from in %b, and a variable's size in %d.
static void emit_root(struct rewriter *rewriter, const struct check *check)
{
    const struct ptx_origin *origin = &check->origin;
    EMIT(rewriter, "mov.u64 %%b, 0; mov.u64 %%d, 0;");
    if (origin->root == ROOT_ARGUMENT) {
        EMIT(rewriter, "ld.param.u64 %%b, [%s+%u];", origin->variable->name, origin->offset_bytes);
    } else if (origin->root == ROOT_VALUE) {
        EMIT(rewriter, "mov.u64 %%b, %%root%u;", check->cache);
    } else if (origin->root == ROOT_VARIABLE) {
        emit_variable(rewriter, "%b", origin->variable, check->access.space);
        if (is_dynamic_shared(origin->variable))
            EMIT(rewriter, "mov.u32 %%x, %%dynamic_smem_size; cvt.u64.u32 %%d, %%x;");
        else
            EMIT(rewriter, "mov.u64 %%d, %" PRIu64 ";", origin->variable->bytes);
    }
}

// Asks __cuwhy_judge, and clears %ok if the access is to be skipped. All arithmetic is left to the callee,
// since the compiler would hoist it out of loops and into the hot code's registers.
static void emit_question(struct rewriter *rewriter, const struct check *check)
{
    static const unsigned spaces[SPACE_COUNT] = {[SPACE_SHARED] = ASK_SHARED,
                                                 [SPACE_LOCAL] = ASK_LOCAL,
                                                 [SPACE_CONST] = ASK_READ_ONLY,
                                                 [SPACE_PARAM] = ASK_READ_ONLY};
    const struct access *access = &check->access;
    uint32_t question = check->site << ASK_BITS | __builtin_ctz(access->align_bytes) | spaces[access->space] |
                        (check->origin.root && !check->origin.is_loose ? ASK_STRICT : 0) |
                        (check->method == BY_VARIABLE ? ASK_VARIABLE : 0);
    calls_emit_trail(rewriter);
    EMIT(rewriter, "mov.u64 %%e, %%a;");
    if (is_narrow(rewriter, access))
        emit_with(rewriter, "cvt.u64.u32 %a, ", access->base, NULL);
    else
        emit_base(rewriter, access, NULL);
    if (access->offset != (int32_t)access->offset)
        EMIT(rewriter, "add.s64 %%a, %%a, %" PRId64 ";", access->offset - (int32_t)access->offset);
    emit_root(rewriter, check);
    if (access->count)
        emit_extra_bytes(rewriter, access);
    EMIT(rewriter, access->count ? "add.u32 %%y, %%y, %u;" : "mov.u32 %%y, %u;", access->bytes);
    EMIT(rewriter,
         "{ .param .b64 $base; .param .b64 $trail; .param .b64 $pointer; .param .b64 $extent;\n"
         ".param .b32 $question; .param .b32 $offset; .param .b32 $bytes; .param .align 8 .b8 $bounds[16];\n"
         "st.param.b64 [$base], %%a; st.param.b64 [$trail], %%e; st.param.b64 [$pointer], %%b;\n"
         "st.param.b64 [$extent], %%d; st.param.b32 [$question], %u; st.param.b32 [$offset], %d;\n"
         "st.param.b32 [$bytes], %%y;\n"
         "call ($bounds), __cuwhy_judge, ($base, $trail, $pointer, $extent, $question, $offset, $bytes);\n"
         "ld.param.b64 %%a, [$bounds]; ld.param.b64 %%b, [$bounds+8]; }\n"
         "setp.ne.and.u64 %%ok, %%b, 0, %%ok;",
         question, (int32_t)access->offset);
    if (check->method == BY_CACHE)
        EMIT(rewriter, "selp.u64 %%low%u, %%a, -1, %%ok; mov.u64 %%high%u, %%b;", check->cache, check->cache);
}

void check_emit_zeroes(struct rewriter *rewriter, const struct ptx_instruction *instruction,
                       const char *guard)
{
    if (!ptx_writes_first_operand(instruction))
        return;
    const struct ptx_operand *result = &instruction->operands[0];
    bool is_vector = result->kind == OPERAND_VECTOR;
    for (size_t i = 0; i < (is_vector ? result->count : 1); i++) {
        const struct ptx_operand *item = is_vector ? &result->items[i] : result;
        if (item->kind != OPERAND_REGISTER)
            continue;
        unsigned bytes = ptx_type_bytes(rewriter->function->registers.items[item->index]);
        if (bytes == 1)
            EMIT(rewriter, "mov.u32 %%x, 0; %scvt.u8.u32 %%r%u, %%x;", guard, item->index);
        else if (bytes == 16)
            EMIT(rewriter, "mov.u64 %%a, 0; %smov.b128 %%r%u, {%%a, %%a};", guard, item->index);
        else
            EMIT(rewriter, "%smov.b%u %%r%u, 0;", guard, 8 * bytes, item->index);
    }
}

// A cache stays good while its root points into the same object.
void check_emit_roots(struct rewriter *rewriter, uint32_t instruction)
{
    for (size_t i = 0; rewriter->steps[instruction].is_root && i < rewriter->caches.count; i++) {
        const struct cache *cache = &rewriter->caches.items[i];
        if (!cache->has_root || cache->instruction != instruction)
            continue;
        EMIT(rewriter, "mov.b64 %%root%zu, %%r%u;", i, cache->value_register);
        EMIT(rewriter, "setp.ge.u64 %%q, %%root%zu, %%low%zu;", i, i);
        EMIT(rewriter, "setp.le.and.u64 %%q, %%root%zu, %%high%zu, %%q;", i, i);
        EMIT(rewriter, "selp.u64 %%low%zu, %%low%zu, -1, %%q;", i, i);
    }
}

void check_emit_unchecked(struct rewriter *rewriter, uint32_t instruction)
{
    ptx_print_instruction(rewriter->out, &rewriter->function->instructions.items[instruction], NULL);
    check_emit_roots(rewriter, instruction);
}

// A failed test leaves the hot code for its question, unless this is cold code already.
static void emit_exact_check(struct rewriter *rewriter, const struct check *check, unsigned lanes)
{
    uint32_t ask = rewriter->label_count++, done = rewriter->label_count++;
    FILE *out = rewriter->out;
    if (out == rewriter->hot || check->method == BY_CACHE) {
        check_emit_test(rewriter, check, "%p0", NULL);
        if (check->access.unless)
            emit_with(rewriter, "or.pred %p0, %p0, ", check->access.unless, NULL);
        if (lanes)
            EMIT(rewriter, "mov.u32 %%x, %%laneid; setp.ge.or.u32 %%p0, %%x, %u, %%p0;", lanes);
        EMIT(rewriter, out == rewriter->hot ? "@!%%p0 bra $X%u;" : "@%%p0 bra $X%u;",
             out == rewriter->hot ? ask : done);
    }
    rewriter->out = rewriter->cold;
    EMIT(rewriter, "$X%u:", ask);
    emit_question(rewriter, check);
    EMIT(rewriter, "bra $X%u;", done);
    rewriter->out = out;
    EMIT(rewriter, "$X%u:", done);
}

static bool shares_register(const struct ptx_operand *a, const struct ptx_operand *b)
{
    bool is_shared = a->kind == OPERAND_REGISTER && b->kind == OPERAND_REGISTER && a->index == b->index;
    for (size_t i = 0; i < a->count; i++)
        is_shared |= shares_register(b, &a->items[i]);
    for (size_t i = 0; !a->count && i < b->count; i++)
        is_shared |= shares_register(a, &b->items[i]);
    return is_shared;
}

bool check_reads_own_result(const struct ptx_instruction *instruction)
{
    bool reads = false;
    for (size_t i = 1; i < instruction->operand_count; i++)
        reads |= shares_register(&instruction->operands[0], &instruction->operands[i]);
    return reads;
}

void check_emit_exactly(struct rewriter *rewriter, uint32_t instruction)
{
    const struct step *step = &rewriter->steps[instruction];
    struct ptx_instruction original = rewriter->function->instructions.items[instruction];
    if (!step->check_count) {
        check_emit_unchecked(rewriter, instruction);
        return;
    }
    uint32_t end = function_emit_guard(rewriter, &original);
    EMIT(rewriter, "mov.pred %%ok, 1;");
    for (size_t i = 0; i < step->check_count; i++)
        emit_exact_check(rewriter, &step->checks[i], step->lanes);
    if (!step->must_run) {
        original.is_guarded = false;
        // Two guarded writes would keep the result's old value alive as far back as the function's start.
        bool must_wait = check_reads_own_result(&original);
        if (!must_wait)
            check_emit_zeroes(rewriter, &original, "");
        fputs("@%ok ", rewriter->out);
        ptx_print_instruction(rewriter->out, &original, NULL);
        if (must_wait)
            check_emit_zeroes(rewriter, &original, "@!%ok ");
    }
    EMIT(rewriter, "$X%u:", end);
    if (step->must_run)
        ptx_print_instruction(rewriter->out, &original, NULL);
    check_emit_roots(rewriter, instruction);
}

void check_emit_forget(struct rewriter *rewriter)
{
    for (size_t i = 0; i < rewriter->caches.count; i++)
        EMIT(rewriter, "mov.u64 %%low%zu, -1; mov.u64 %%high%zu, 0;", i, i);
}
