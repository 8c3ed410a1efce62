#include "gpu/twin.h"

#include "check/ledger.h"

#include <stdlib.h>
#include <string.h>

static struct sites sites;

const struct sites *twin_sites(void)
{
    return &sites;
}

static void refuse(struct loaded_image *image, enum cause cause)
{
    image->state = TWIN_REFUSED;
    image->refusal = cause;
}

// Where the image has no machine code to tell, the driver compiles the original.
static unsigned original_registers(struct loaded_image *image, const char *name)
{
    const struct kernel *kernel = module_kernel(image->contents, name);
    int registers = kernel ? (int)kernel->registers : 0;
    CUmodule module = image->module;
    CUfunction function;
    if (!registers && (module || !hardware.cuLibraryGetModule(&module, image->library)) &&
        !hardware.cuModuleGetFunction(&function, module, name))
        hardware.cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
    return registers;
}

static bool instrument(struct loaded_image *image)
{
    const struct ptx_module *ptx = image->ptx;
    unsigned *limits = alloc_zeroed(ptx->functions.count, sizeof *limits);
    for (size_t i = 0; i < ptx->functions.count; i++) {
        const struct ptx_function *function = ptx->functions.items[i];
        unsigned registers =
            function->is_kernel && function->has_body ? original_registers(image, function->name) : 0;
        limits[i] = registers ? instrument_register_limit(function, registers) : 0;
    }
    bool is_done = instrument_module(ptx, limits, &sites, &image->code, &image->reason);
    free(limits);
    return is_done;
}

static void make(struct loaded_image *image)
{
    if (image->is_closed)
        error_set(&image->reason, "code of NVIDIA's, which cuwhy leaves as it is");
    else if (image_contents(image))
        image->ptx = module_ptx(image->contents, &image->reason);
    if (image->is_closed || (!image->ptx && !image->reason.text[0])) {
        if (!image->is_closed)
            error_set(&image->reason, "%s", module_contents(image->contents));
        refuse(image, CAUSE_NO_PTX);
    } else if (!image->ptx || !instrument(image)) {
        refuse(image, CAUSE_UNUSABLE_PTX);
    } else {
        image->state = TWIN_MADE;
    }
}

// A library is compiled when its module is first wanted, so its log must outlast this call.
static CUresult load(struct loaded_image *image, const struct context *context, CUmodule *module)
{
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    image->log_options[0] = image->log;
    image->log_options[1] = (void *)sizeof image->log;
    if (!image->library)
        return hardware.cuModuleLoadDataEx(module, image->code.text, COUNT_OF(options), options,
                                           image->log_options);
    CUresult status = image->twin_library
                          ? CUDA_SUCCESS
                          : hardware.cuLibraryLoadData(&image->twin_library, image->code.text, options,
                                                       image->log_options, COUNT_OF(options), NULL, NULL, 0);
    return status || !context ? status : hardware.cuLibraryGetModule(module, image->twin_library);
}

// A managed variable is one object in every context.
static void enter_variable(struct loaded_image *image, const struct context *context,
                           const struct ptx_variable *variable, device_address start, uint64_t bytes)
{
    struct allocation known;
    if (!bytes ||
        (ledger_find(start, 0, &known) && !known.is_freed && known.start == start && known.bytes == bytes))
        return;
    ledger_add((struct allocation){
        .kind = variable->space == SPACE_CONST ? OBJECT_CONSTANT : OBJECT_VARIABLE,
        .start = start,
        .bytes = bytes,
        .name = variable->name,
        .context = variable->is_managed ? NULL : context->handle,
    });
    VECTOR_PUSH(&image->variables, start);
}

static CUresult join_context(struct loaded_image *image, struct context *context, CUmodule module)
{
    CUdeviceptr start;
    size_t bytes;
    for (size_t i = 0; i < image->ptx->variables.count; i++) {
        const struct ptx_variable *variable = image->ptx->variables.items[i];
        if (!variable->owner && (variable->space == SPACE_GLOBAL || variable->space == SPACE_CONST) &&
            !hardware.cuModuleGetGlobal(&start, &bytes, module, variable->name))
            enter_variable(image, context, variable, start, bytes);
    }
    // The compiler drops the variable from a module with nothing to check.
    CUresult status = hardware.cuModuleGetGlobal(&start, &bytes, module, CONTROL_VARIABLE);
    if (status == CUDA_ERROR_NOT_FOUND)
        return CUDA_SUCCESS;
    return status ?: context_write(context, start, &context->control, sizeof context->control);
}

static void explain_failure(struct loaded_image *image, CUresult status)
{
    const char *name = "an unknown error";
    hardware.cuGetErrorName(status, &name);
    error_set(&image->reason, "the driver refused the instrumented copy with %s%s%.*s", name,
              image->log[0] ? ": " : "", (int)strcspn(image->log, "\n"), image->log);
    refuse(image, CAUSE_UNUSABLE_PTX);
}

CUmodule twin_module(struct loaded_image *image, struct context *context)
{
    for (size_t i = 0; i < image->twins.count; i++)
        if (image->twins.items[i].context == context)
            return image->twins.items[i].module;
    if (image->state == TWIN_REFUSED)
        return NULL;
    CUstreamCaptureMode mode = hardware_relax();
    CUmodule module = NULL;
    if (image->state == TWIN_UNTRIED)
        make(image);
    CUresult status = image->state == TWIN_MADE ? load(image, context, &module) : CUDA_SUCCESS;
    if (module && !status)
        status = context_prepare(context) ?: join_context(image, context, module);
    hardware_restore(mode);
    if (status) {
        explain_failure(image, status);
        return NULL;
    }
    if (module)
        VECTOR_PUSH(&image->twins, (struct twin){context, module});
    return module;
}

void twin_unload(struct loaded_image *image)
{
    if (image->twin_library)
        hardware.cuLibraryUnload(image->twin_library);
    else if (image->twins.count && image->twins.items[0].context->handle)
        hardware.cuModuleUnload(image->twins.items[0].module);
    for (size_t i = 0; i < image->variables.count; i++) {
        struct allocation variable;
        if (ledger_find(image->variables.items[i], 0, &variable) && variable.name)
            ledger_free_found(&variable);
    }
    free(image->code.text);
    image->code.text = NULL;
}
