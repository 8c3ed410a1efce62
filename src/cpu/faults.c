#include "cpu/faults.h"

#include "cpu/handlers.h"
#include "cpu/heap.h"
#include "cpu/memory.h"
#include "cpu/observe.h"

enum { SHARED_GRANULE_BYTES = 128, GLOBAL_NEIGHBOURHOOD_BITS = 25 };

// An object that the ledger does not have.
struct own_object {
    enum object_kind kind;
    device_address start;
    uint64_t bytes;
    const char *name;
    const struct heap_block *heap_block;
    bool is_mapped; // whether hardware would have let the access through
};

static struct own_object shared_object(const struct grid *grid, device_address near, device_address address)
{
    uint32_t cell = (uint32_t)near >> CELL_BITS;
    if (cell >= grid->shared_cell_count || !grid->shared_cells[cell].variable)
        return (struct own_object){0};
    const struct shared_object *object = &grid->shared_cells[cell];
    device_address start = SHARED_WINDOW + cell_start(cell);
    // Hardware checks only against the block's whole shared memory.
    uint32_t physical = object->offset_bytes + (address - start);
    return (struct own_object){cell == DYNAMIC_SHARED_CELL ? OBJECT_DYNAMIC_SHARED : OBJECT_SHARED,
                               start,
                               object->bytes,
                               object->variable->name,
                               NULL,
                               physical < round_up(grid->shared_bytes, SHARED_GRANULE_BYTES)};
}

static bool is_within(device_address address, device_address start, uint64_t bytes, uint64_t margin_bytes)
{
    return range_holds(start - margin_bytes, bytes + 2 * margin_bytes, address, 1);
}

// The object whose cell holds `near`.
static struct own_object own_object(const struct warp *warp, device_address near, device_address address)
{
    const struct grid *grid = warp->block->grid;
    device_address start = cell_start(near >> CELL_BITS);
    if (is_shared_address(near))
        return shared_object(grid, near, address);
    if (is_parameter_address(near))
        return (struct own_object){OBJECT_PARAMETERS, start, grid->code->function->parameter_bytes,
                                   .is_mapped = is_within(address, start, 4096, 0)};
    const struct frame *frame;
    const struct frame_object *local =
        is_local_address(near) ? access_local_object(warp, near, &frame) : NULL;
    if (local)
        return (struct own_object){
            OBJECT_LOCAL,
            start,
            local->variable->bytes,
            frame->code->function->name,
            NULL,
            is_within(address, start, local->variable->bytes, grid->options->stack_bytes)};
    const struct heap_block *block = is_heap_address(near) ? heap_find(near) : NULL;
    if (block)
        return (struct own_object){
            OBJECT_HEAP,  block->start,
            block->bytes, NULL,
            block,        is_within(address, block->start, block->bytes, grid->options->heap_bytes)};
    return (struct own_object){0};
}

// A loaded pointer is still in its register, unless that was a scratch slot which may have been reused.
static bool loaded_pointer(const struct warp *warp, const struct ptx_origin *origin, unsigned lane,
                           device_address *pointer)
{
    if (origin->root != ROOT_VALUE)
        return false;
    slot holder = warp->frame->code->registers[origin->value_register];
    *pointer = lane_get(warp, holder, lane);
    return (holder & SLOT_BANK_MASK) == BANK_FRAME;
}

static void describe(const struct own_object *object, struct observation *observation)
{
    struct object_facts *facts = &observation->finding.object;
    *facts = (struct object_facts){
        .kind = object->kind, .start = object->start, .bytes = object->bytes, .name = object->name};
    if (object->heap_block)
        heap_describe(object->heap_block, facts);
    observation->access.object = object->kind ? facts : NULL;
}

void faults_access(struct warp *warp, const struct access *access, unsigned lane, device_address address)
{
    const struct ptx_origin *origin = &access->operand->origin;
    device_address root = 0;
    bool has_root = access_root_value(warp, origin, &root) || loaded_pointer(warp, origin, lane, &root);
    struct own_object object = own_object(warp, has_root && !origin->is_loose ? root : address, address);
    if (!object.kind)
        object = own_object(warp, address, address);

    CUresult status = CUDA_SUCCESS;
    struct region landed;
    if (access->kind == ACCESS_CALL)
        status = CUDA_ERROR_INVALID_PC;
    else if (object.kind ? !object.is_mapped : !memory_find(address, &landed) && fault_is_fatal(address))
        status = CUDA_ERROR_ILLEGAL_ADDRESS;
    else if (address & (access->align_bytes - 1))
        status = CUDA_ERROR_MISALIGNED_ADDRESS;

    // Heap blocks are many and alike, so they count as one object.
    uint64_t subject = object.kind
                           ? (object.heap_block ? HEAP_WINDOW + object.heap_block->is_freed : object.start)
                       : origin->root == ROOT_ARGUMENT || origin->root == ROOT_VARIABLE ? root
                                                                                        : 0;
    bool is_first;
    struct observation *observation = observe_begin(
        warp, access->op, lane, subject * 2 + (status == CUDA_ERROR_MISALIGNED_ADDRESS), status, &is_first);
    struct bad_access *bad = &observation->access;
    // Where one entry stands for several objects, only the first one's addresses make a range.
    bool is_same_object = object.heap_block ? object.start == observation->finding.object.start
                          : subject
                              ? true
                              : is_within(address, bad->address, 0, 1ULL << (GLOBAL_NEIGHBOURHOOD_BITS - 1));
    if (is_same_object || is_first) {
        bad->lowest = is_same_object ? min_u64(bad->lowest, address) : address;
        bad->highest = is_same_object ? max_u64(bad->highest, address) : address;
    }
    if (is_first) {
        observation->finding.cause = CAUSE_COUNT;
        *bad = (struct bad_access){.kind = access->kind,
                                   .address = address,
                                   .lowest = bad->lowest,
                                   .highest = bad->highest,
                                   .bytes = access->bytes,
                                   .origin = *origin,
                                   .has_pointer = has_root,
                                   .pointer = root};
        describe(&object, observation);
    }
    observe_end(warp);
}

void faults_unsupported(struct warp *warp, const struct op *op, lane_mask mask, const char *what)
{
    observe(warp, op, mask, CUDA_ERROR_NOT_SUPPORTED,
            &(struct finding){.cause = CAUSE_UNSUPPORTED_INSTRUCTION, .subject = what});
}

void step_unsupported(struct warp *warp, const struct op *op, lane_mask mask)
{
    const struct ptx_instruction *instruction = op_instruction(op);
    const char *what = op->form->spelling;
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == OPERAND_SPECIAL &&
            instruction->operands[i].index == SPECIAL_UNKNOWN)
            what = instruction->operands[i].text;
    faults_unsupported(warp, op, mask, what);
}

void step_trap(struct warp *warp, const struct op *op, lane_mask mask)
{
    observe(warp, op, mask, CUDA_ERROR_LAUNCH_FAILED, &(struct finding){.cause = CAUSE_TRAP});
}
