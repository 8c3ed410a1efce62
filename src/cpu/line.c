#include "cpu/line.h"

#include "cpu/access.h"
#include "cpu/observe.h"

#include <stdlib.h>
#include <string.h>

static bool is_fence(const struct ptx_form *form)
{
    return form->opcode == OP_MEMBAR || form->opcode == OP_FENCE;
}

static bool has_fence(const struct ptx_function *kernel)
{
    bool *is_reachable = ptx_reachable_functions(kernel), found = false;
    for (size_t i = 0; i < kernel->module->functions.count; i++) {
        const struct ptx_function *function = kernel->module->functions.items[i];
        for (size_t at = 0; is_reachable[i] && !found && at < function->instructions.count; at++)
            found = is_fence(function->instructions.items[at].form);
    }
    free(is_reachable);
    return found;
}

static enum usage usage_of(const struct touch *touch, const struct ptx_function *kernel)
{
    static const enum ptx_modifier signs_of_handover[] = {MOD_EXCH,    MOD_CAS,     MOD_SYS,
                                                          MOD_ACQUIRE, MOD_RELEASE, MOD_ACQ_REL};
    const struct ptx_form *form = touch->op->form;
    if (touch->kind == ACCESS_READ)
        return touch->op->is_strong ? USAGE_POLL : USAGE_READ;
    if (touch->kind == ACCESS_WRITE)
        return touch->op->is_strong ? USAGE_SIGNAL : USAGE_WRITE;
    for (size_t i = 0; i < COUNT_OF(signs_of_handover); i++)
        if (ptx_has(form, signs_of_handover[i]))
            return USAGE_EXCHANGE;
    return has_fence(kernel) ? USAGE_EXCHANGE : USAGE_TALLY;
}

// Outside a kernel's own code, as in a debug build, even a constant arrives in a register.
static bool may_count(struct ptx_place place)
{
    const struct ptx_instruction *update = &place.function->instructions.items[place.instruction];
    return ptx_type_class(update->form->types[0]) != CLASS_FLOAT &&
           (!place.function->is_kernel ||
            update->operands[update->operand_count - 1].kind != OPERAND_REGISTER);
}

static struct known_line *intern(const struct ptx_place *calls, size_t count, enum usage usage)
{
    static struct map lines;
    struct device_stack stack = {0};
    for (size_t i = 0; i < count; i++)
        ptx_source_append(calls[i], &stack);
    uint64_t key[1 + 2 * MAX_DEVICE_FRAMES] = {usage};
    for (size_t i = 0; i < stack.count; i++) {
        key[1 + 2 * i] = (uintptr_t)(stack.frames[i].file ?: stack.frames[i].function);
        key[2 + 2 * i] = stack.frames[i].line;
    }
    size_t key_bytes = (1 + 2 * stack.count) * sizeof *key;
    struct known_line *known = map_get(&lines, key, key_bytes);
    if (known)
        return known;
    known = alloc_zeroed(1, sizeof *known);
    *known = (struct known_line){usage, alloc_zeroed(1, sizeof *known->line + count * sizeof *calls)};
    *known->line =
        (struct source_line){stack.frames[0].line, usage == USAGE_TALLY && may_count(*calls), count};
    memcpy(known->line->calls, calls, count * sizeof *calls);
    map_put(&lines, key, key_bytes, known);
    return known;
}

const struct known_line *line_of(const struct warp *warp, const struct touch *touch)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct map lines;
    struct ptx_place calls[MAX_DEVICE_FRAMES];
    size_t count = observe_calls(warp->frame, touch->op, calls, COUNT_OF(calls));
    uint64_t key[1 + 2 * MAX_DEVICE_FRAMES];
    key[0] = touch->kind;
    for (size_t i = 0; i < count; i++) {
        key[1 + 2 * i] = (uintptr_t)calls[i].function;
        key[2 + 2 * i] = calls[i].instruction;
    }
    size_t key_bytes = (1 + 2 * count) * sizeof *key;
    pthread_mutex_lock(&lock);
    struct known_line *known = map_get(&lines, key, key_bytes);
    if (!known) {
        known = intern(calls, count, usage_of(touch, warp->block->grid->code->function));
        map_put(&lines, key, key_bytes, known);
    }
    pthread_mutex_unlock(&lock);
    return known;
}
