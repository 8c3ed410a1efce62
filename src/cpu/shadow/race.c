// Each cell remembers the last plain write, and up to two other accesses since: reads and atomics, which can
// be many without conflict. The two kept are the ones furthest apart, so that under barriers alone any later
// conflict is with one of them. Forgetting can only miss a race; it never invents one.
#include "cpu/shadow/race.h"

#include "cpu/access.h"
#include "cpu/handlers.h"
#include "cpu/touch.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_TIME_BITS = 8, MAX_LISTED_READS = 1024, MAX_AGREEMENTS = 4096 };

struct listed_read {
    uint64_t record; // lane 0's
    lane_mask mask;
    uint32_t warp, bytes, base_offset;
    bool is_contiguous;
    uint32_t offsets[LANES];
};

struct agreement {
    uint32_t time; // of the first
    lane_mask lanes[MAX_WARPS];
};

// One touch, while it is being checked.
struct check {
    struct warp *warp;
    const struct touch *touch;
    struct cell_source *source;
    uint32_t stamp;
    bool is_shared;
    uint64_t thread_bits, block_bits; // of a record, each with the in-flight bit
    uint64_t before_barrier;          // the block's records below this are ordered
    const uint8_t *stored;            // the lane's value, for a store
};

static unsigned bits_for(uint64_t count)
{
    return count > 1 ? 64 - __builtin_clzll(count - 1) : 0;
}

void race_begin(struct grid *grid)
{
    struct grid_races *races = &grid->races;
    races->block_shift = THREAD_SHIFT + bits_for(grid->warp_count * LANES);
    races->time_shift = races->block_shift + bits_for(grid->block_count);
    if (races->time_shift > 64 - LEAST_TIME_BITS)
        races->block_shift = races->time_shift = THREAD_SHIFT; // and no time is early enough
    else
        races->latest_time = min_u64(UINT64_MAX >> races->time_shift, INT32_MAX);
    cells_begin(&races->budget);
    race_find_writable(grid);
    order_begin(grid);
}

void race_end(struct grid *grid)
{
    order_end(grid);
    cells_end(&grid->races.budget);
    free(grid->races.writable.items);
    free(grid->races.sites.items);
    map_release(&grid->races.site_numbers, NULL);
}

static void forget_shared_accesses(struct block_races *races)
{
    races->stamp += races->has_shared_write;
    races->has_shared_write = false;
    races->reads.count = 0;
}

void race_reset(struct block *block)
{
    struct block_races *races = &block->races;
    races->stamp += !races->stamp;
    races->copies.count = 0;
    forget_shared_accesses(races);
    if (races->agreements.count)
        map_release(&races->agreements, free);
    if (block->observed.count)
        memset(races->reported, 0, sizeof races->reported);
    order_reset(block);
}

void race_release(struct block *block)
{
    race_reset(block);
    free(block->races.reads.items);
    free(block->races.copies.items);
    arena_release(&block->races.arena);
}

void race_note_whole_barrier(struct block *block)
{
    if (!block->races.copies.count)
        forget_shared_accesses(&block->races);
}

struct moment race_moment(const struct grid *grid, uint64_t record)
{
    const struct grid_races *races = &grid->races;
    return (struct moment){.block = (record & ((1ULL << races->time_shift) - 1)) >> races->block_shift,
                           .thread = (record & ((1ULL << races->block_shift) - 1)) >> THREAD_SHIFT,
                           .time = record >> races->time_shift};
}

static inline bool is_ordered(const struct check *check, unsigned lane, uint64_t record, uint64_t earlier)
{
    uint64_t difference = (record & ~(uint64_t)MANNER_IN_FLIGHT) ^ earlier;
    if (!earlier || !(difference & check->thread_bits) ||
        (!(difference & check->block_bits) && earlier < check->before_barrier))
        return true;
    return !(earlier & MANNER_IN_FLIGHT) &&
           order_knows(check->warp, lane, race_moment(check->warp->block->grid, earlier));
}

// 0 within a warp, 1 within a block, else 2.
static unsigned distance(const struct check *check, uint64_t a, uint64_t b)
{
    uint64_t difference = (a ^ b) & check->thread_bits & ~(uint64_t)MANNER_IN_FLIGHT;
    return difference & check->block_bits ? 2 : difference >> THREAD_SHIFT >= LANES;
}

// Two strong accesses do not race when each one's scope includes the other.
static bool are_morally_strong(const struct check *check, uint64_t a, uint64_t b)
{
    unsigned first = a & MANNER_STRENGTH, second = b & MANNER_STRENGTH;
    if (!first || !second)
        return false;
    if (first == MANNER_VOLATILE && second == MANNER_VOLATILE)
        return !check->is_shared || distance(check, a, b) > 0;
    return (first != MANNER_BLOCK_SCOPE && second != MANNER_BLOCK_SCOPE) || distance(check, a, b) < 2;
}

static void note_agreement(const struct check *check, unsigned lane, const uint8_t *host)
{
    struct block *block = check->warp->block;
    struct agreement *agreement = map_get(&block->races.agreements, &host, sizeof host);
    if (!agreement && block->races.agreements.count < MAX_AGREEMENTS) {
        agreement = alloc_zeroed(1, sizeof *agreement);
        agreement->time = block->order.clock;
        map_put(&block->races.agreements, &host, sizeof host, agreement);
    }
    if (agreement)
        agreement->lanes[check->warp->index] |= 1U << lane;
}

// Whether the lane, or a thread that it has since met at a barrier, stored the same value as the last writer.
static bool has_agreed(const struct check *check, unsigned lane, const uint8_t *host)
{
    const struct warp *warp = check->warp;
    const struct map *agreements = &warp->block->races.agreements;
    const struct agreement *agreement = map_get(agreements, &host, sizeof host);
    if (!agreement)
        return agreements->count == MAX_AGREEMENTS;
    if (agreement->lanes[warp->index] >> lane & 1)
        return true;
    for (uint32_t other = 0; other < warp->block->grid->warp_count; other++)
        EACH_ACTIVE_LANE (other_lane, agreement->lanes[other])
            if (order_knows(warp, lane,
                            (struct moment){warp->block->index, other * LANES + other_lane, agreement->time}))
                return true;
    return false;
}

static bool stores_same_value(const struct check *check, const uint8_t *host)
{
    return check->stored && !memcmp(check->stored, host, check->touch->bytes);
}

// `earlier` is not known to be ordered.
static void judge(const struct check *check, unsigned lane, const uint8_t *host, uint64_t record,
                  uint64_t earlier)
{
    if (!((record | earlier) & MANNER_WRITES) || are_morally_strong(check, record, earlier))
        return;
    bool follows_write = (earlier & MANNER_WRITES) && !(earlier & MANNER_IN_FLIGHT);
    if (follows_write && stores_same_value(check, host))
        return;
    if (follows_write && !(record & MANNER_WRITES) && has_agreed(check, lane, host))
        return;
    // A strong read needs no fence of its own to see what was released: it goes past the caches.
    if ((record & MANNER_STRENGTH) && !(earlier & MANNER_IN_FLIGHT) &&
        order_would_know(check->warp, race_moment(check->warp->block->grid, earlier)))
        return;
    race_report(check->warp, check->touch, lane, record, earlier);
}

static inline uint64_t cell_get(const struct chunk *chunk, enum plane plane, size_t index)
{
    return chunk->planes[plane] ? chunk->planes[plane][index] : 0;
}

static inline void cell_set(const struct check *check, struct chunk *chunk, enum plane plane, size_t index,
                            uint64_t record)
{
    if (chunk->planes[plane] || (record && cells_add_plane(check->source, chunk, plane)))
        chunk->planes[plane][index] = record;
    else if (record && plane != PLANE_SECOND)
        race_report_limit(check->warp, check->touch->op, RACE_LIMIT_NARROW_ACCESSES);
}

static inline void check_plain_write(const struct check *check, struct chunk *chunk, size_t index,
                                     unsigned lane, const uint8_t *host, uint64_t record)
{
    uint64_t write = cell_get(chunk, PLANE_WRITE, index);
    bool is_after_write = is_ordered(check, lane, record, write);
    // Storing what another thread is storing changes nothing for anyone.
    if (write && !(write & MANNER_IN_FLIGHT) &&
        (!is_after_write || check->warp->block->races.agreements.count) && stores_same_value(check, host) &&
        (!is_after_write || map_get(&check->warp->block->races.agreements, &host, sizeof host))) {
        note_agreement(check, lane, host);
        return;
    }
    if (!is_after_write)
        judge(check, lane, host, record, write);
    for (int plane = PLANE_FIRST; plane < PLANE_COUNT && chunk->planes[plane]; plane++) {
        if (!is_ordered(check, lane, record, chunk->planes[plane][index]))
            judge(check, lane, host, record, chunk->planes[plane][index]);
        chunk->planes[plane][index] = 0;
    }
    cell_set(check, chunk, PLANE_WRITE, index, record);
}

// Whether everything that conflicts with `earlier` also conflicts with `record`.
static inline bool covers(uint64_t record, uint64_t earlier)
{
    return !earlier || ((record & MANNER_WRITES) >= (earlier & MANNER_WRITES) &&
                        (record & MANNER_STRENGTH) <= (earlier & MANNER_STRENGTH));
}

static void choose_second(const struct check *check, uint64_t record, uint64_t kept[2], const bool is_past[2])
{
    bool is_new_manner =
        (record ^ kept[0]) % (1 << MANNER_BITS) && !((kept[0] ^ kept[1]) % (1 << MANNER_BITS));
    if (is_past[0] || is_past[1])
        kept[is_past[1]] = record;
    else if (is_new_manner || distance(check, kept[0], record) > distance(check, kept[0], kept[1]))
        kept[1] = record;
}

static inline void check_other(const struct check *check, struct chunk *chunk, size_t index, unsigned lane,
                               const uint8_t *host, uint64_t record)
{
    uint64_t write = cell_get(chunk, PLANE_WRITE, index);
    if (!is_ordered(check, lane, record, write))
        judge(check, lane, host, record, write);
    uint64_t kept[2] = {cell_get(chunk, PLANE_FIRST, index), cell_get(chunk, PLANE_SECOND, index)};
    bool is_past[2];
    for (int i = 0; i < 2; i++) {
        is_past[i] = is_ordered(check, lane, record, kept[i]);
        if (!is_past[i] && ((record | kept[i]) & MANNER_WRITES))
            judge(check, lane, host, record, kept[i]);
        // A thread that has read a strong write's value comes after that write, with no fence.
        bool is_observed = (kept[i] & MANNER_WRITES) && check->touch->op->is_polling &&
                           are_morally_strong(check, record, kept[i]);
        if (is_observed || (is_past[i] && covers(record, kept[i])))
            kept[i] = 0;
    }
    if (!kept[0] || !kept[1]) {
        kept[1] |= kept[0];
        kept[0] = record;
    } else {
        choose_second(check, record, kept, is_past);
    }
    cell_set(check, chunk, PLANE_FIRST, index, kept[0]);
    cell_set(check, chunk, PLANE_SECOND, index, kept[1]);
}

static inline void check_cells(const struct check *check, struct chunk *chunk, unsigned lane,
                               const uint8_t *host, size_t bytes, uint64_t record)
{
    size_t first = (uintptr_t)host % CHUNK_BYTES >> chunk->shift, end = first + (bytes >> chunk->shift);
    for (size_t index = first; index < end; index++)
        if ((record & (MANNER_WRITES | MANNER_STRENGTH)) == MANNER_WRITES)
            check_plain_write(check, chunk, index, lane, host, record);
        else
            check_other(check, chunk, index, lane, host, record);
}

static struct chunk *chunk_at(const struct shadow *shadow, const uint8_t *host)
{
    return &shadow->chunks[((uintptr_t)host >> CHUNK_BITS) - ((uintptr_t)shadow->host >> CHUNK_BITS)];
}

static void check_lanes(struct check *check, uint64_t first_record)
{
    const struct touch *touch = check->touch;
    const struct op *op = touch->op;
    bool is_store = (first_record & MANNER_WRITES) && op->form->opcode == OP_ST;
    struct chunk *held = NULL;
    uint8_t stored[MAX_ACCESS_BYTES];
    check->stored = is_store ? stored : NULL;
    EACH_ACTIVE_LANE (lane, touch->mask) {
        uint8_t *host = touch->window->host + touch_offset(touch, lane);
        unsigned shift = __builtin_ctzll((uintptr_t)host | touch->bytes | 1 << WIDEST_SHIFT);
        if (is_store)
            transfer_pack(check->warp, op, lane, stored);
        for (size_t done = 0, bytes; done < touch->bytes; done += bytes) {
            struct chunk *chunk = chunk_at(touch->window->shadow, host + done);
            bytes = min_u64(touch->bytes - done, CHUNK_BYTES - (uintptr_t)(host + done) % CHUNK_BYTES);
            if (chunk != held && !check->is_shared) {
                if (held)
                    cells_unlock(held);
                cells_lock(held = chunk);
            }
            if ((chunk->stamp == check->stamp && shift >= chunk->shift) ||
                cells_prepare(check->source, chunk, check->stamp, shift))
                check_cells(check, chunk, lane, host + done, bytes,
                            first_record + ((uint64_t)lane << THREAD_SHIFT));
            else
                race_report_limit(check->warp, op, RACE_LIMIT_NARROW_ACCESSES);
        }
        // The next store here compares its value with this one, so it must be there before the lock is let
        // go.
        if (is_store)
            transfer_move(host, stored, touch->bytes);
    }
    if (held)
        cells_unlock(held);
}

static void check_touch(struct warp *warp, const struct touch *touch, uint64_t first_record)
{
    struct block *block = warp->block;
    struct grid *grid = block->grid;
    struct worker_races *worker = &warp->worker->races;
    if (worker->grid_number != grid->number) {
        worker->grid_number = grid->number;
        worker->source = (struct cell_source){.budget = &grid->races.budget};
    }
    bool is_shared = !touch->window->is_global;
    uint64_t below_time = (1ULL << grid->races.time_shift) - 1;
    struct check check = {
        .warp = warp,
        .touch = touch,
        .source = is_shared ? &(struct cell_source){.arena = &block->races.arena} : &worker->source,
        .stamp = is_shared ? block->races.stamp : grid->number,
        .is_shared = is_shared,
        .thread_bits = (below_time & -(1ULL << THREAD_SHIFT)) | MANNER_IN_FLIGHT,
        .block_bits = (below_time & -(1ULL << grid->races.block_shift)) | MANNER_IN_FLIGHT,
        .before_barrier = (uint64_t)block->order.barrier_time << grid->races.time_shift,
    };
    check_lanes(&check, first_record);
}

static void list_read(struct warp *warp, const struct touch *touch, uint64_t first_record)
{
    struct block_races *races = &warp->block->races;
    races->reads.items = vector_with_room(races->reads.items, races->reads.count, &races->reads.capacity,
                                          sizeof(struct listed_read));
    struct listed_read *read = &races->reads.items[races->reads.count++];
    read->record = first_record;
    read->mask = touch->mask;
    read->warp = warp->index;
    read->bytes = touch->bytes;
    read->base_offset = touch->window->host - warp->block->shared;
    read->is_contiguous = touch->is_contiguous;
    memcpy(read->offsets, touch->offsets, sizeof read->offsets);
}

// Nothing has been written, so this finds no race: it only fills the cells.
static void record_listed_reads(struct block *block, const struct op *op)
{
    for (size_t i = 0; i < block->races.reads.count; i++) {
        const struct listed_read *read = &block->races.reads.items[i];
        struct window window = {.host = block->shared + read->base_offset, .shadow = &block->shadow};
        struct touch touch = {
            op, ACCESS_READ, &window, read->mask, read->bytes, read->offsets, read->is_contiguous};
        check_touch(&block->warps[read->warp], &touch, read->record);
    }
    block->races.reads.count = 0;
    block->races.has_shared_write = true;
}

static unsigned manner_of(const struct touch *touch)
{
    const struct ptx_form *form = touch->op->form;
    unsigned writes = touch->kind == ACCESS_READ ? 0 : MANNER_WRITES;
    if (touch->kind == ACCESS_ATOMIC || (touch->op->is_strong && !ptx_has(form, MOD_VOLATILE)))
        return writes | (order_scope(form) == SCOPE_BLOCK ? MANNER_BLOCK_SCOPE : MANNER_DEVICE_SCOPE);
    if (form->opcode == OP_CP && writes && !touch->window->is_global)
        return writes | MANNER_IN_FLIGHT;
    return writes | (touch->op->is_strong ? MANNER_VOLATILE : 0);
}

void race_touch(struct warp *warp, const struct touch *touch)
{
    struct block *block = warp->block;
    const struct grid_races *races = &block->grid->races;
    uint64_t site = race_site_number(warp, touch->op);
    if (!site || block->order.clock >= races->latest_time) {
        race_report_limit(warp, touch->op, RACE_LIMIT_LAUNCH_SIZE);
        return;
    }
    uint64_t first_record =
        (uint64_t)block->order.clock << races->time_shift | block->index << races->block_shift |
        (uint64_t)warp->index * LANES << THREAD_SHIFT | site << MANNER_BITS | manner_of(touch);
    if (!touch->window->is_global && !block->races.has_shared_write) {
        if (touch->kind == ACCESS_READ && block->races.reads.count < MAX_LISTED_READS) {
            list_read(warp, touch, first_record);
            return;
        }
        record_listed_reads(block, touch->op);
    }
    check_touch(warp, touch, first_record);
}

void race_land(struct block *block, const struct copy_in_flight *copy)
{
    const struct grid *grid = block->grid;
    uint64_t below_time = (1ULL << grid->races.time_shift) - 1;
    for (const uint8_t *host = copy->host; host < copy->host + copy->bytes;) {
        struct chunk *chunk = chunk_at(&block->shadow, host);
        uint64_t *writes = chunk->stamp == block->races.stamp ? chunk->planes[PLANE_WRITE] : NULL;
        uint64_t *cell = writes ? &writes[(uintptr_t)host % CHUNK_BYTES >> chunk->shift] : NULL;
        if (cell && (*cell & MANNER_IN_FLIGHT) && race_moment(grid, *cell).thread == copy->thread)
            *cell = (*cell & below_time & ~(uint64_t)MANNER_IN_FLIGHT) | (uint64_t)block->order.clock
                                                                             << grid->races.time_shift;
        host += 1U << chunk->shift;
    }
}
