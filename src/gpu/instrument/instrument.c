#include "gpu/instrument/instrument.h"

#include "gpu/instrument/protocol.h"
#include "gpu/instrument/rewriter.h"
#include "ptx/parse.h"

#include <stdlib.h>
#include <string.h>

// support.cu, as the build compiled it.
extern const char instrument_support[];
__asm__(".pushsection .rodata\ninstrument_support: .incbin \"" SUPPORT_PTX "\"\n.byte 0\n.popsection");

static bool declares(const struct ptx_module *module, const char *name)
{
    const struct ptx_function *function = ptx_function_named(module, name);
    return function && !function->has_body;
}

// The support code sleeps and spins, which needs independent thread scheduling.
static void print_header(FILE *out, const struct ptx_module *module)
{
    bool is_old = module->version_major * 10 + module->version_minor < 63;
    ptx_print_header(out, is_old ? 6 : module->version_major, is_old ? 3 : module->version_minor,
                     strverscmp(module->target, "sm_70") < 0 ? "sm_70" : module->target);
}

static void print_declaration(FILE *out, const struct ptx_function *function, const char *last_parameter)
{
    ptx_print_signature(out, function, last_parameter);
    fputs(";\n", out);
}

static bool print_support(FILE *out, const struct ptx_module *module, bool uses_heap, struct error *error)
{
    static const char *const entries[] = {"__cuwhy_judge", "__cuwhy_stop", "__cuwhy_malloc", "__cuwhy_free"};
    struct ptx_module *support = ptx_module_create();
    if (!ptx_parse(support, instrument_support, error)) {
        ptx_module_destroy(support);
        return false;
    }
    size_t count = support->functions.count;
    bool *is_needed = alloc_zeroed(count, sizeof(bool));
    for (size_t entry = 0; entry < (uses_heap ? 4 : 2); entry++) {
        bool *is_reached = ptx_reachable_functions(ptx_function_named(support, entries[entry]));
        for (size_t i = 0; i < count; i++)
            is_needed[i] |= is_reached[i];
        free(is_reached);
    }
    for (size_t i = 0; i < count; i++)
        if (is_needed[i] && !ptx_function_named(module, support->functions.items[i]->name))
            print_declaration(out, support->functions.items[i], NULL);
    ptx_print_variables(out, support);
    for (size_t i = 0; i < count; i++)
        if (is_needed[i] && support->functions.items[i]->has_body)
            ptx_print_function(out, support->functions.items[i]);
    free(is_needed);
    ptx_module_destroy(support);
    return true;
}

enum visit { UNVISITED, ON_PATH, VISITED };

// Whether it can reach recursion or an indirect call.
static bool has_unbounded_stack(const struct ptx_function *function, enum visit *visits)
{
    if (visits[function->index])
        return visits[function->index] == ON_PATH;
    visits[function->index] = ON_PATH;
    for (size_t i = 0; i < function->instructions.count; i++) {
        const struct ptx_instruction *instruction = &function->instructions.items[i];
        if (instruction->form->opcode != OP_CALL)
            continue;
        const struct ptx_operand *target = ptx_call_of(instruction).target;
        if (target->kind != OPERAND_FUNCTION || has_unbounded_stack(target->function, visits))
            return true;
    }
    visits[function->index] = VISITED;
    return false;
}

static bool can_be_instrumented(const struct ptx_module *module, struct error *error)
{
    for (size_t i = 0; i < module->variables.count; i++)
        if (ptx_type_class(module->variables.items[i]->type) == CLASS_OPAQUE)
            return error_set(error, "it uses the texture or surface reference `%s`",
                             module->variables.items[i]->name);
    return true;
}

bool instrument_module(const struct ptx_module *module, const unsigned *register_limits, struct sites *sites,
                       struct instrumented *result, struct error *error)
{
    if (!can_be_instrumented(module, error))
        return false;
    size_t count = module->functions.count, text_bytes;
    *result = (struct instrumented){.functions = alloc_zeroed(count, sizeof *result->functions),
                                    .first_site = sites->all.count,
                                    .uses_heap = declares(module, "malloc") || declares(module, "free")};
    FILE *out = open_memstream(&result->text, &text_bytes);
    print_header(out, module);
    for (size_t i = 0; i < count; i++)
        if (ptx_needs_declaration(module->functions.items[i]))
            print_declaration(out, module->functions.items[i],
                              function_trail_parameter(module->functions.items[i]));
    ptx_print_variables(out, module);
    bool is_done = print_support(out, module, result->uses_heap, error);

    enum visit *visits = alloc_zeroed(count, sizeof *visits);
    for (size_t i = 0; is_done && i < count; i++) {
        struct rewriter rewriter = {.function = module->functions.items[i],
                                    .result = &result->functions[i],
                                    .sites = sites,
                                    .module_frees = declares(module, "free")};
        if (rewriter.function->has_body)
            function_rewrite(out, &rewriter, register_limits ? register_limits[i] : 0);
        result->has_unbounded_stack |= has_unbounded_stack(rewriter.function, visits);
    }
    free(visits);
    fclose(out);
    result->end_site = sites->all.count;
    if (is_done && result->end_site >> (32 - ASK_BITS))
        is_done = error_set(error, "the program has too many memory instructions");
    if (!is_done)
        instrument_release(module, result);
    return is_done;
}

void instrument_release(const struct ptx_module *module, struct instrumented *instrumented)
{
    for (size_t i = 0; i < module->functions.count; i++)
        free(instrumented->functions[i].slots.items);
    free(instrumented->functions);
    free(instrumented->text);
    *instrumented = (struct instrumented){0};
}

// Each quarter of a multiprocessor holds up to 16 warps, and gives out 512 registers a lane in eights.
unsigned instrument_register_limit(const struct ptx_function *kernel, unsigned registers)
{
    enum { QUARTERS = 4, MAX_WARPS = 16, LANE_REGISTERS = 512, UNIT = 8, MAX_REGISTERS = 255 };
    unsigned warps = min_u64(LANE_REGISTERS / round_up(max_u64(registers, 1), UNIT), MAX_WARPS);
    // A kernel that names its block's size has no use for warps that make up no whole block.
    unsigned block_warps = round_up(xyz_volume(kernel->required_block), 32) / 32;
    if (block_warps && block_warps <= QUARTERS * warps)
        warps = round_up(QUARTERS * warps / block_warps * block_warps, QUARTERS) / QUARTERS;
    return min_u64((uint64_t)(LANE_REGISTERS / warps / UNIT) * UNIT, MAX_REGISTERS);
}
