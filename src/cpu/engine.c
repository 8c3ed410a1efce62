// Spreads a launch's blocks over the workers. A worker runs one block after another, and keeps several
// resident only when they wait, as far as the modelled card would.
#include "cpu/engine.h"

#include "cpu/block.h"
#include "cpu/heap.h"
#include "cpu/layout.h"
#include "cpu/memory.h"
#include "cpu/observe.h"
#include "cpu/pool.h"

#include <stdlib.h>

enum { MAX_CLAIMED_BLOCKS = 16, WORKSPACE_BYTES = 64 };
// After a fatal fault, earlier blocks still run, in case one of them faults too; but they may be waiting for
// the block that faulted.
enum { TURNS_AFTER_FAULT = 256 };

struct share {
    struct grid *grid;
    uint64_t next, end; // blocks claimed but not started
};

static bool take_block(struct share *share, uint64_t *index)
{
    struct grid *grid = share->grid;
    if (share->next == share->end) {
        uint64_t left = grid->block_count - min_u64(grid->next_block, grid->block_count);
        uint64_t count = min_u64(1 + left / (8 * pool_size()), MAX_CLAIMED_BLOCKS);
        share->next = atomic_fetch_add(&grid->next_block, count);
        share->end = share->next + count;
    }
    if (share->next >= min_u64(grid->block_count, grid->stopped_block))
        return false;
    *index = share->next++;
    return true;
}

static bool take_vacancy(struct grid *grid)
{
    if (atomic_fetch_sub(&grid->vacancies, 1) > 0)
        return true;
    grid->vacancies++;
    return false;
}

// A new resident block, or NULL if there is no room or no block left.
static struct block *admit(struct share *share, struct worker *worker)
{
    uint64_t index;
    if (!take_vacancy(share->grid))
        return NULL;
    if (!take_block(share, &index)) {
        share->grid->vacancies++;
        return NULL;
    }
    struct block *block = block_create(share->grid, worker);
    block_start(block, index);
    return block;
}

// Runs the block, and later ones in its place. Returns false if one of them is left waiting.
static bool run_in_place(struct share *share, struct block *block)
{
    for (uint64_t index; block_run(block); block_start(block, index))
        if (block->is_stopped || !take_block(share, &index))
            return true;
    return false;
}

static void work(struct worker *worker, void *context)
{
    struct grid *grid = context;
    struct share share = {.grid = grid};
    VECTOR(struct block *) resident = {0};
    unsigned late_turns = 0;
    for (size_t turn = 0;;) {
        struct block *block = admit(&share, worker);
        if (block) {
            VECTOR_PUSH(&resident, block);
            turn = resident.count - 1;
        } else if (!resident.count) {
            break;
        }
        turn %= resident.count;
        block = resident.items[turn];
        late_turns += grid->stopped_block != UINT64_MAX;
        block->is_stopped |= block->index > grid->stopped_block || late_turns > TURNS_AFTER_FAULT;
        if (run_in_place(&share, block)) {
            block_destroy(block);
            resident.items[turn] = resident.items[--resident.count];
            grid->vacancies++;
        } else {
            turn++;
        }
    }
    free(resident.items);
}

static void lay_out_shared_memory(struct grid *grid)
{
    const struct shared_layout *layout = program_shared_layout(grid->program, grid->code->function);
    grid->shared_cell_count = layout->cell_count;
    grid->shared_cells = arena_copy(&grid->arena, layout->cells, layout->cell_count * sizeof *layout->cells);
    grid->shared_cells[DYNAMIC_SHARED_CELL].bytes = grid->launch->dynamic_shared_bytes;
    grid->shared_bytes = layout->static_bytes + grid->launch->dynamic_shared_bytes;
}

CUresult engine_run(struct program *program, const struct launch *launch,
                    const struct engine_options *options)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t launches;
    uint32_t threads = xyz_volume(launch->block);
    unsigned per_multiprocessor = launch_blocks_per_multiprocessor(
        launch->kernel, threads, launch->dynamic_shared_bytes, options->model);
    pthread_mutex_lock(&turn);
    struct grid grid = {
        .program = program,
        .launch = launch,
        .options = options,
        .code = program_code(program, launch->kernel->ptx),
        .number = ++launches,
        .block_count = xyz_volume(launch->grid),
        .warp_count = round_up(threads, LANES) / LANES,
        // Cooperative groups keep their grid barrier there.
        .workspace = launch->is_cooperative ? memory_allocate(WORKSPACE_BYTES, false) : 0,
        .vacancies = max_u64(per_multiprocessor, 1) * options->model->multiprocessors,
        .stopped_block = UINT64_MAX,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (launch->is_cooperative)
        grid.vacancies = max_u64(grid.vacancies, grid.block_count);
    lay_out_shared_memory(&grid);
    pool_run(work, &grid, grid.block_count == 1);
    observe_report(&grid);
    if (grid.workspace)
        memory_release(grid.workspace);
    arena_release(&grid.arena);
    pthread_mutex_unlock(&turn);
    return grid.status;
}

void engine_reset(void)
{
    heap_reset();
}
