// One abstract value per register, joined over all its definitions until nothing changes. The compiler's PTX
// is nearly in SSA form, so ignoring control flow loses little.
#include "ptx/provenance.h"

#include <stdlib.h>

enum nature {
    UNSET,
    NUMBER,    // an index or size: adding it keeps a pointer in its object's name
    DISTANCE,  // a number that may lead from one object to another
    CANDIDATE, // 64 bits from outside the function: a pointer, or a distance
    POINTER,
    MIXED, // comes from several roots
};

struct value {
    enum nature nature;
    struct ptx_origin origin;
};

struct ptx_provenance {
    const struct ptx_function *function;
    struct value *registers;
    uint32_t *definitions; // how many each register has
    // By instruction, for loads of 64 bits: whether the function treats the result as a pointer.
    bool *is_used_as_pointer;
    bool changed;
};

static const struct value number = {.nature = NUMBER};

static bool is_rooted(struct value value)
{
    return value.nature == CANDIDATE || value.nature == POINTER;
}

static bool same_root(struct ptx_origin a, struct ptx_origin b)
{
    if (a.root != b.root)
        return false;
    if (a.root == ROOT_VALUE)
        return a.instruction == b.instruction && a.value_register == b.value_register;
    return a.variable == b.variable && a.offset_bytes == b.offset_bytes;
}

static struct value with_flags_of(struct value value, struct value other)
{
    value.origin.index_is_loaded |= other.origin.index_is_loaded;
    return value;
}

static struct value loosened(struct value value)
{
    value.origin.is_loose = true;
    return value;
}

static struct value rootless(enum nature nature, struct value a, struct value b)
{
    bool is_loaded = a.origin.index_is_loaded || b.origin.index_is_loaded ||
                     (a.nature == CANDIDATE && a.origin.root == ROOT_VALUE) ||
                     (b.nature == CANDIDATE && b.origin.root == ROOT_VALUE);
    return (struct value){nature, {.index_is_loaded = is_loaded}};
}

static struct value join(struct value a, struct value b)
{
    if (a.nature < b.nature)
        return join(b, a);
    if (b.nature == UNSET)
        return a;
    if (!is_rooted(a))
        return with_flags_of(a, b);
    if (is_rooted(b) && !same_root(a.origin, b.origin))
        return rootless(MIXED, a, b);
    a.origin.is_loose |= !is_rooted(b) || b.origin.is_loose;
    return with_flags_of(a, b);
}

static struct value value_of(const struct ptx_provenance *provenance, const struct ptx_operand *operand)
{
    if (operand->kind == OPERAND_ADDRESS)
        operand = &operand->items[0];
    if (operand->kind == OPERAND_REGISTER)
        return provenance->registers[operand->index];
    if (operand->kind == OPERAND_VARIABLE)
        return (struct value){POINTER, {.root = ROOT_VARIABLE, .variable = operand->variable}};
    return number;
}

static struct value sum(struct value a, struct value b)
{
    // Between two candidates, a kernel's argument is the better guess.
    if (a.nature < b.nature ||
        (a.nature == CANDIDATE && b.nature == CANDIDATE && a.origin.root > b.origin.root))
        return sum(b, a);
    if (b.nature == UNSET)
        return b;
    if (b.nature == POINTER)
        return rootless(MIXED, a, b);
    a = with_flags_of(a, rootless(NUMBER, b, number));
    return is_rooted(a) && b.nature != NUMBER ? loosened(a) : a;
}

// The result of arithmetic that no pointer survives. A distance survives scaling by a constant.
static struct value scaled(struct value a, struct value b, bool keeps_distance)
{
    if (a.nature == UNSET || b.nature == UNSET)
        return (struct value){0};
    return rootless(keeps_distance && (a.nature > NUMBER || b.nature > NUMBER) ? DISTANCE : NUMBER, a, b);
}

static struct value masked(struct value a, struct value b)
{
    struct value both = sum(a, b);
    return is_rooted(both) ? loosened(both) : both;
}

static struct value arithmetic(const struct ptx_provenance *provenance,
                               const struct ptx_instruction *instruction)
{
    const struct ptx_form *form = instruction->form;
    const struct ptx_operand *operands = instruction->operands;
    struct value in[3] = {number, number, number};
    for (size_t i = 1; i < instruction->operand_count && i <= COUNT_OF(in); i++)
        in[i - 1] = value_of(provenance, &operands[i]);
    bool has_constant = instruction->operand_count > 2 && operands[2].kind == OPERAND_INTEGER;
    enum ptx_class class = ptx_type_class(form->types[0]);
    if (class == CLASS_FLOAT || class == CLASS_PREDICATE || form->opcode == OP_SETP)
        return with_flags_of(scaled(in[0], in[1], false), in[2]);

    switch (form->opcode) {
    case OP_MOV:
        // Halves put together may be anything.
        return instruction->operand_count > 1 && operands[1].kind == OPERAND_VECTOR
                   ? (struct value){.nature = DISTANCE}
                   : in[0];
    case OP_CVTA:
        in[0].nature = in[0].nature == CANDIDATE ? POINTER : in[0].nature;
        return in[0];
    case OP_CVT:
        // Shared addresses are cut to 32 bits; a cut candidate was a number.
        if (ptx_type_bytes(form->types[0]) < 4 ||
            (in[0].nature == CANDIDATE && ptx_type_bytes(form->types[0]) < 8))
            return scaled(in[0], number, false);
        return in[0];
    case OP_ADD:
        return sum(in[0], in[1]);
    case OP_SUB:
        if (in[1].nature == CANDIDATE && in[0].nature == POINTER)
            return sum(in[0], in[1]);
        return in[1].nature > DISTANCE ? scaled(in[0], in[1], true) : sum(in[0], in[1]);
    case OP_MAD:
        return sum(scaled(in[0], in[1], has_constant), in[2]);
    case OP_AND:
        if (has_constant && operands[2].value >= 0 && operands[2].value <= UINT16_MAX)
            return scaled(in[0], in[1], false);
        return masked(in[0], in[1]);
    case OP_OR:
    case OP_XOR:
        return masked(in[0], in[1]);
    case OP_SELP:
    case OP_SLCT:
    case OP_MIN:
    case OP_MAX:
        return join(in[0], in[1]);
    case OP_MUL:
        return scaled(in[0], in[1], has_constant);
    default:
        return scaled(in[0], in[1], true);
    }
}

static void define(struct ptx_provenance *provenance, uint32_t index, struct value value)
{
    // A register with several definitions may still hold a pointer from the root's previous execution.
    if (provenance->definitions[index] > 1 && value.origin.root == ROOT_VALUE)
        value = loosened(value);
    struct value *old = &provenance->registers[index], joined = join(*old, value);
    provenance->changed |= joined.nature != old->nature || joined.origin.is_loose != old->origin.is_loose ||
                           joined.origin.index_is_loaded != old->origin.index_is_loaded;
    *old = joined;
}

// What an instruction that is not arithmetic leaves in the register `index`, its result number `position`.
static struct value produced(const struct ptx_provenance *provenance, uint32_t at, uint32_t index,
                             size_t position)
{
    const struct ptx_function *function = provenance->function;
    const struct ptx_instruction *instruction = &function->instructions.items[at];
    const struct ptx_form *form = instruction->form;
    const struct ptx_operand *address = ptx_address_of(instruction);
    struct ptx_origin from = address ? value_of(provenance, address).origin : (struct ptx_origin){0};
    bool is_direct = address && address->items[0].kind == OPERAND_VARIABLE;
    bool is_argument = from.root == ROOT_VARIABLE && from.variable->is_formal && function->is_kernel;

    if (ptx_type_bytes(function->registers.items[index]) != 8 ||
        ptx_type_class(form->types[0]) == CLASS_FLOAT ||
        (form->opcode == OP_LD && ptx_type_bytes(form->types[0]) != 8)) {
        bool is_data = address && form->spaces[0] != SPACE_PARAM && form->spaces[0] != SPACE_LOCAL &&
                       !(from.root == ROOT_VARIABLE && from.variable->space == SPACE_LOCAL);
        return (struct value){NUMBER, {.index_is_loaded = is_data}};
    }
    struct value value = {provenance->is_used_as_pointer[at] && form->vector == 1 ? POINTER : CANDIDATE, {0}};
    if (is_argument && is_direct)
        value.origin = (struct ptx_origin){.root = ROOT_ARGUMENT,
                                           .variable = from.variable,
                                           .offset_bytes = address->value + 8 * position,
                                           .instruction = at};
    else
        value.origin = (struct ptx_origin){
            .root = ROOT_VALUE,
            .variable =
                from.root == ROOT_VARIABLE && from.variable->space <= SPACE_SHARED ? from.variable : NULL,
            .instruction = at,
            .value_register = index};
    if (value.origin.root == ROOT_ARGUMENT &&
        !range_holds(0, from.variable->bytes, value.origin.offset_bytes, 8))
        return (struct value){.nature = MIXED};
    return value;
}

static void interpret(struct ptx_provenance *provenance, uint32_t at)
{
    const struct ptx_instruction *instruction = &provenance->function->instructions.items[at];
    if (!ptx_writes_first_operand(instruction))
        return;
    const struct ptx_operand *result = &instruction->operands[0];
    bool is_arithmetic = ptx_traits(instruction->form->opcode) & TRAIT_PURE;
    if (result->kind == OPERAND_REGISTER)
        define(provenance, result->index,
               is_arithmetic ? arithmetic(provenance, instruction)
                             : produced(provenance, at, result->index, 0));
    for (size_t i = 0; result->kind > OPERAND_ADDRESS && i < result->count; i++)
        if (result->items[i].kind == OPERAND_REGISTER)
            define(provenance, result->items[i].index,
                   is_arithmetic ? number : produced(provenance, at, result->items[i].index, i));
}

static void solve(struct ptx_provenance *provenance)
{
    const struct ptx_function *function = provenance->function;
    for (size_t i = 0; i < function->registers.count; i++)
        provenance->registers[i] = (struct value){0};
    for (size_t i = 0; i < function->parameters.count; i++)
        if (function->parameters.items[i]->formal_register)
            provenance->registers[function->parameters.items[i]->formal_register - 1].nature = MIXED;
    do {
        provenance->changed = false;
        for (uint32_t at = 0; at < function->instructions.count; at++)
            interpret(provenance, at);
    } while (provenance->changed);
}

static void count_definition(uint32_t index, bool is_written, void *context)
{
    ((uint32_t *)context)[index] += is_written;
}

// A candidate that alone makes up an address is a pointer, which settles the sums that it takes part in.
static void learn_pointers(struct ptx_provenance *provenance)
{
    const struct ptx_function *function = provenance->function;
    for (size_t at = 0; at < function->instructions.count; at++) {
        const struct ptx_operand *address = ptx_address_of(&function->instructions.items[at]);
        struct value value = address ? value_of(provenance, address) : number;
        if (value.nature == CANDIDATE && !value.origin.is_loose)
            provenance->is_used_as_pointer[value.origin.instruction] = true;
    }
}

struct ptx_provenance *ptx_provenance_create(const struct ptx_function *function)
{
    struct ptx_provenance *provenance = alloc_zeroed(1, sizeof *provenance);
    provenance->function = function;
    provenance->registers = alloc_zeroed(function->registers.count, sizeof *provenance->registers);
    provenance->definitions = alloc_zeroed(function->registers.count, sizeof *provenance->definitions);
    provenance->is_used_as_pointer = alloc_zeroed(function->instructions.count, sizeof(bool));
    for (size_t at = 0; at < function->instructions.count; at++)
        ptx_each_register(&function->instructions.items[at], count_definition, provenance->definitions);
    solve(provenance);
    learn_pointers(provenance);
    solve(provenance);
    return provenance;
}

void ptx_provenance_destroy(struct ptx_provenance *provenance)
{
    if (!provenance)
        return;
    free(provenance->registers);
    free(provenance->definitions);
    free(provenance->is_used_as_pointer);
    free(provenance);
}

struct ptx_origin ptx_origin_of(const struct ptx_provenance *provenance, const struct ptx_operand *operand)
{
    struct value value = value_of(provenance, operand);
    return is_rooted(value) ? value.origin
                            : (struct ptx_origin){.index_is_loaded = value.origin.index_is_loaded};
}
