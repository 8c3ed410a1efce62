// Atomic operations and fences. Blocks run on real threads, so global memory needs the host's own.
#include "cpu/access.h"
#include "cpu/handlers.h"
#include "cpu/scalar.h"

static const enum ptx_modifier operations[] = {MOD_ADD, MOD_CAS, MOD_EXCH, MOD_MIN, MOD_MAX,
                                               MOD_AND, MOD_OR,  MOD_XOR,  MOD_INC, MOD_DEC};

static enum ptx_modifier operation_of(const struct ptx_form *form)
{
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (ptx_has(form, operations[i]))
            return operations[i];
    return MOD_COUNT;
}

bool atomic_is_supported(const struct ptx_form *form)
{
    unsigned bytes = ptx_type_bytes(form->types[0]);
    return operation_of(form) != MOD_COUNT && form->vector == 1 && bytes >= 2 && bytes <= 8 &&
           !ptx_has(form, MOD_ASYNC);
}

static uint64_t combine_floats(enum ptx_modifier operation, enum ptx_type type, uint64_t old,
                               uint64_t operand)
{
    if (operation == MOD_ADD && type == TYPE_F32)
        return f32_bits(f32_value(old) + f32_value(operand));
    if (operation == MOD_ADD && type == TYPE_F64)
        return f64_bits(f64_value(old) + f64_value(operand));
    struct ptx_form form = {.opcode = operation == MOD_MIN   ? OP_MIN
                                      : operation == MOD_MAX ? OP_MAX
                                                             : OP_ADD,
                            .types = {type}};
    struct scalar scalar = {.in = {old, operand}};
    scalar_float(&form, &scalar);
    return scalar.out[0];
}

static inline uint64_t combine(enum ptx_modifier operation, enum ptx_type type, uint64_t old, uint64_t b,
                               uint64_t c)
{
    if (ptx_type_class(type) == CLASS_FLOAT)
        return combine_floats(operation, type, old, b);
    if (operation == MOD_ADD)
        return old + b;
    old = extend(old, type);
    b = extend(b, type);
    bool is_less = ptx_type_class(type) == CLASS_SIGNED ? (int64_t)old < (int64_t)b : old < b;
    switch (operation) {
    case MOD_CAS:
        return old == b ? c : old;
    case MOD_MIN:
        return is_less ? old : b;
    case MOD_MAX:
        return is_less ? b : old;
    case MOD_AND:
        return old & b;
    case MOD_OR:
        return old | b;
    case MOD_XOR:
        return old ^ b;
    case MOD_INC:
        return is_less ? old + 1 : 0;
    case MOD_DEC:
        return old == 0 || old > b ? b : old - 1;
    default:
        return b;
    }
}

static inline uint64_t load(const void *host, unsigned bytes)
{
    return bytes == 4   ? __atomic_load_n((const uint32_t *)host, __ATOMIC_RELAXED)
           : bytes == 8 ? __atomic_load_n((const uint64_t *)host, __ATOMIC_RELAXED)
                        : __atomic_load_n((const uint16_t *)host, __ATOMIC_RELAXED);
}

static inline bool replace(void *host, unsigned bytes, uint64_t old, uint64_t new, bool is_contended)
{
    if (is_contended)
        return bytes == 4   ? __sync_bool_compare_and_swap((uint32_t *)host, old, new)
               : bytes == 8 ? __sync_bool_compare_and_swap((uint64_t *)host, old, new)
                            : __sync_bool_compare_and_swap((uint16_t *)host, old, new);
    if (bytes == 4)
        *(uint32_t *)host = new;
    else
        memcpy(host, &new, bytes);
    return true;
}

// By far the commonest atomic: a 32-bit add that orders nothing.
static void count(struct warp *warp, const struct op *op, lane_mask mask, uint8_t *const *hosts,
                  bool is_contended)
{
    const uint32_t *addends = slot_lanes(warp, op->b);
    uint32_t any = 0;
    EACH_ACTIVE_LANE (lane, mask) {
        uint32_t *counter = (uint32_t *)hosts[lane], addend = addends[lane];
        any |= addend;
        lane_set(warp, op->d, lane,
                 is_contended ? __sync_fetch_and_add(counter, addend) : (*counter += addend) - addend);
    }
    if (any)
        watch_note_progress(warp->block);
}

void step_atomic(struct warp *warp, const struct op *op, lane_mask mask)
{
    struct access access = access_of(op, ACCESS_ATOMIC);
    enum ptx_modifier operation = operation_of(op->form);
    enum ptx_type type = op->form->types[0];
    // Only one worker ever touches a block's shared memory.
    bool is_contended = access.operand->space != SPACE_SHARED;
    bool may_synchronize = warp->block->grid->tracks_races && ptx_type_class(type) != CLASS_FLOAT;
    uint8_t *hosts[LANES];
    bool is_reached = lane_loops()->reach_lanes(warp, op, ACCESS_ATOMIC, mask, hosts);
    bool is_acquiring =
        op->form->opcode == OP_ATOM && (op->is_polling || op->is_strong || ptx_has(op->form, MOD_ACQ_REL));
    if (is_reached && operation == MOD_ADD && access.bytes == 4 && ptx_type_class(type) != CLASS_FLOAT &&
        !(op->b & SLOT_WIDE) &&
        !(may_synchronize && (is_acquiring || causality_may_release(warp, op->form)))) {
        count(warp, op, mask, hosts, is_contended);
        return;
    }
    uint64_t changes = 0;
    EACH_ACTIVE_LANE (lane, mask) {
        uint8_t *host = is_reached ? hosts[lane] : access_lane(warp, &access, lane);
        uint64_t b = lane_get(warp, op->b, lane), c = lane_get(warp, op->c, lane), old = 0, new = 0;
        device_address address = access_address(warp, access.operand, lane);
        if (host && may_synchronize)
            causality_release(warp, op->form, lane, address);
        if (host)
            do {
                old = load(host, access.bytes);
                new = combine(operation, type, old, b, c);
            } while (!replace(host, access.bytes, old, new, is_contended));
        if (host && may_synchronize && is_acquiring)
            causality_acquire(warp, op->form, lane, address);
        if (host && may_synchronize && is_acquiring &&
            old == new &&operation != MOD_CAS &&operation != MOD_EXCH)
            causality_note_wait(warp, address, old);
        changes |= old ^ new;
        lane_set(warp, op->d, lane, old);
    }
    if (extend(changes, type))
        watch_note_progress(warp->block);
}

void step_fence(struct warp *warp, const struct op *op, lane_mask mask)
{
    if (!ptx_has(op->form, MOD_CTA))
        atomic_thread_fence(memory_order_seq_cst);
    if (warp->block->grid->tracks_races && !ptx_has(op->form, MOD_PROXY))
        causality_fence(warp, mask, causality_scope(op->form));
}
