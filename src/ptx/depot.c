// The compiler merges a function's local arrays into one depot, and takes each one's address as the depot's
// plus a constant. This makes them variables again, so that an overrun from one into the next can be seen.
// Code that uses its depot in any other way, as -G code does, is left as it is.
#include "ptx/parser.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PIECES = 64 };

struct depot {
    struct ptx_function *function;
    struct ptx_variable *variable;
    uint32_t local_base, generic_base; // the registers that hold its two addresses
    uint32_t uses;                     // of those, by the instruction in hand
    size_t piece_count;
    uint64_t starts[MAX_PIECES + 1];
};

static bool is_register(const struct ptx_operand *operand, uint32_t index)
{
    return operand->kind == OPERAND_REGISTER && operand->index == index;
}

// `mov %SPL, depot`, and then perhaps `cvta.local %SP, %SPL`. Returns how many instructions that is.
static size_t read_prologue(struct depot *depot, struct ptx_module *module)
{
    const struct ptx_instruction *code = depot->function->instructions.items;
    if (depot->function->instructions.count < 2 || code->form->opcode != OP_MOV || code->operand_count != 2 ||
        code->operands[0].kind != OPERAND_REGISTER || code->operands[1].kind != OPERAND_VARIABLE)
        return 0;
    depot->variable = module->variables.items[code->operands[1].variable->index];
    depot->local_base = depot->generic_base = code->operands[0].index;
    if (depot->variable->space != SPACE_LOCAL || !strstr(depot->variable->name, "__local_depot"))
        return 0;
    if (code[1].form->opcode != OP_CVTA || code[1].operand_count != 2 ||
        !is_register(&code[1].operands[1], depot->local_base))
        return 1;
    depot->generic_base = code[1].operands[0].index;
    return 2;
}

static bool takes_address(const struct depot *depot, const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    return instruction->form->opcode == OP_ADD && instruction->operand_count == 3 &&
           operands[2].kind == OPERAND_INTEGER && (uint64_t)operands[2].value < depot->variable->bytes &&
           (is_register(&operands[1], depot->local_base) || is_register(&operands[1], depot->generic_base));
}

static size_t piece_at(const struct depot *depot, uint64_t offset)
{
    size_t piece = depot->piece_count - 1;
    while (depot->starts[piece] > offset)
        piece--;
    return piece;
}

static void add_start(struct depot *depot, uint64_t offset)
{
    size_t piece = piece_at(depot, offset) + 1;
    if (depot->starts[piece - 1] == offset || depot->piece_count == MAX_PIECES)
        return;
    memmove(&depot->starts[piece + 1], &depot->starts[piece],
            (depot->piece_count++ - piece) * sizeof *depot->starts);
    depot->starts[piece] = offset;
}

static void count_use(uint32_t index, bool is_written, void *context)
{
    (void)is_written;
    struct depot *depot = context;
    depot->uses += index == depot->local_base || index == depot->generic_base;
}

// A generic address may be of an array's inside, so only local ones mark a start.
static bool find_pieces(struct depot *depot, size_t first)
{
    for (size_t at = first; at < depot->function->instructions.count; at++) {
        const struct ptx_instruction *instruction = &depot->function->instructions.items[at];
        depot->uses = 0;
        ptx_each_register(instruction, count_use, depot);
        if (depot->uses != takes_address(depot, instruction))
            return false;
        if (depot->uses && is_register(&instruction->operands[1], depot->local_base))
            add_start(depot, instruction->operands[2].value);
    }
    depot->starts[depot->piece_count] = depot->variable->bytes;
    return depot->piece_count > 1;
}

// A constant offset that leads out of its piece shows that the pieces are not the arrays.
static bool constants_stay_inside(const struct depot *depot)
{
    const struct ptx_function *function = depot->function;
    uint64_t *offsets = alloc_zeroed(function->registers.count, sizeof *offsets); // into the depot, plus 1
    bool stay = true;
    for (size_t at = 0; at < function->instructions.count; at++) {
        const struct ptx_instruction *instruction = &function->instructions.items[at];
        const struct ptx_operand *address = ptx_address_of(instruction);
        if (takes_address(depot, instruction))
            offsets[instruction->operands[0].index] = instruction->operands[2].value + 1;
        uint64_t offset =
            address && address->items->kind == OPERAND_REGISTER ? offsets[address->items->index] : 0;
        uint64_t reached = offset ? offset - 1 + address->value : UINT64_MAX;
        stay &= reached >= depot->variable->bytes || piece_at(depot, reached) == piece_at(depot, offset - 1);
    }
    free(offsets);
    return stay;
}

void depot_split(struct parser *parser)
{
    struct ptx_module *module = parser->module;
    struct ptx_function *function = parser->function;
    struct depot depot = {.function = function, .piece_count = 1};
    size_t first = read_prologue(&depot, module);
    if (!first || !find_pieces(&depot, first) || !constants_stay_inside(&depot))
        return;

    struct ptx_variable *pieces[MAX_PIECES] = {depot.variable};
    for (size_t i = 1; i < depot.piece_count; i++) {
        struct ptx_variable piece = *depot.variable;
        piece.bytes = depot.starts[i + 1] - depot.starts[i];
        pieces[i] =
            declare_add_variable(parser, (struct token){TOKEN_WORD, piece.name, strlen(piece.name)}, piece);
        VECTOR_PUSH(&function->variables, pieces[i]);
    }
    for (size_t at = first; at < function->instructions.count; at++) {
        struct ptx_instruction *instruction = &function->instructions.items[at];
        if (!takes_address(&depot, instruction))
            continue;
        uint64_t offset = instruction->operands[2].value;
        size_t piece = piece_at(&depot, offset);
        const char *spelling =
            is_register(&instruction->operands[1], depot.local_base) ? "mov.u64" : "cvta.local.u64";
        struct ptx_operand operands[] = {
            instruction->operands[0],
            {.kind = OPERAND_VARIABLE, .variable = pieces[piece], .value = offset - depot.starts[piece]}};
        instruction->form = parser_form(parser, spelling, strlen(spelling));
        instruction->operands = arena_copy(&module->arena, operands, sizeof operands);
        instruction->operand_count = COUNT_OF(operands);
    }
    depot.variable->bytes = depot.starts[1];
}
