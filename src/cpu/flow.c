#include "cpu/flow.h"

#include <stdlib.h>

// -G code marks the start of each inlined call with a jump to the next instruction.
static bool jumps_to_next(const struct ptx_function *function, uint32_t at)
{
    const struct ptx_instruction *instruction = &function->instructions.items[at];
    return instruction->form->opcode == OP_BRA &&
           function->labels.items[instruction->operands[0].index].instruction == at + 1;
}

bool flow_ends_block(const struct ptx_function *function, uint32_t at)
{
    const struct ptx_form *form = function->instructions.items[at].form;
    bool never_waits = form->opcode == OP_MBARRIER || form->opcode == OP_ACTIVEMASK;
    return (ptx_traits(form->opcode) & (TRAIT_JUMP | TRAIT_CONVERGENT)) && !never_waits &&
           !jumps_to_next(function, at);
}

// The labels that the instruction can jump to.
static const struct ptx_operand *targets_of(const struct ptx_function *function, uint32_t at, uint32_t *count)
{
    const struct ptx_instruction *instruction = &function->instructions.items[at];
    if (instruction->form->opcode == OP_BRX) {
        *count = instruction->operands[1].count;
        return instruction->operands[1].items;
    }
    *count = instruction->form->opcode == OP_BRA && !jumps_to_next(function, at);
    return instruction->operands;
}

static void cut(struct flow *flow, const struct ptx_function *function)
{
    uint32_t count = function->instructions.count;
    bool *starts = alloc_zeroed(count + 1, sizeof *starts);
    starts[0] = starts[count] = true;
    for (uint32_t at = 0, target_count; at < count; at++) {
        const struct ptx_operand *targets = targets_of(function, at, &target_count);
        for (size_t i = 0; i < target_count; i++)
            if (targets[i].kind == OPERAND_LABEL)
                starts[function->labels.items[targets[i].index].instruction] = true;
        starts[at + 1] |= flow_ends_block(function, at);
    }
    for (uint32_t at = 0; at <= count; at++) {
        if (starts[at])
            VECTOR_PUSH(&flow->blocks, (struct flow_block){.first = at});
        flow->blocks.items[flow->blocks.count - 1].end = min_u64(at + 1, count);
        flow->block_of[at] = flow->blocks.count - 1;
    }
    free(starts);
}

// The block's unvisited successor that comes last in the text, or 0. Visiting that first ranks it last, which
// puts a loop's exit after its body.
static uint32_t unvisited_successor(const struct flow *flow, const struct ptx_function *function,
                                    uint32_t index, const bool *is_visited)
{
    struct flow_block block = flow->blocks.items[index];
    if (block.first == block.end)
        return 0;
    const struct ptx_instruction *last = &function->instructions.items[block.end - 1];
    bool falls_through = last->is_guarded || !(ptx_traits(last->form->opcode) & TRAIT_JUMP) ||
                         jumps_to_next(function, block.end - 1);
    uint32_t target_count, latest = falls_through && !is_visited[index + 1] ? index + 1 : 0;
    const struct ptx_operand *targets = targets_of(function, block.end - 1, &target_count);
    for (size_t i = 0; i < target_count && targets[i].kind == OPERAND_LABEL; i++) {
        uint32_t successor = flow->block_of[function->labels.items[targets[i].index].instruction];
        if (!is_visited[successor] && successor > latest)
            latest = successor;
    }
    return latest;
}

// Reverse postorder: both arms of a branch come before their join, wherever the compiler put them.
static void rank(struct flow *flow, const struct ptx_function *function)
{
    uint32_t unranked = flow->blocks.count, depth = 1;
    bool *is_visited = alloc_zeroed(unranked + 1, sizeof *is_visited);
    uint32_t *path = alloc_zeroed(unranked, sizeof *path);
    is_visited[0] = true;
    while (depth) {
        uint32_t successor = unvisited_successor(flow, function, path[depth - 1], is_visited);
        is_visited[successor] = true;
        if (successor)
            path[depth++] = successor;
        else
            flow->blocks.items[path[--depth]].rank = --unranked;
    }
    free(is_visited);
    free(path);
}

struct flow flow_create(const struct ptx_function *function)
{
    struct flow flow = {.block_of = alloc_zeroed(function->instructions.count + 1, sizeof(uint32_t))};
    cut(&flow, function);
    rank(&flow, function);
    return flow;
}

void flow_destroy(struct flow *flow)
{
    free(flow->blocks.items);
    free(flow->block_of);
}
