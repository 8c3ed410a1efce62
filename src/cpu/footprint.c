// A bit for each element, by source line and tile. Workers share the bits and find them without a lock, so a
// warp on adjacent elements costs one look-up and one store.
#include "cpu/footprint.h"

#include "cpu/access.h"
#include "cpu/touch.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_INDEX_SHIFT = 5, RUN_LANES = 16, WORD_BITS = 32 };

// A patch's bits, in words that one warp fills exactly.
typedef _Atomic uint32_t __attribute__((may_alias)) shared_word;

// An open-addressed table. It grows by replacement, since workers may still be reading it.
struct index {
    struct index *smaller;
    unsigned shift;
    size_t count;
    struct cell {
        uint64_t owner, tile;
        shared_word *_Atomic words;
    } cells[];
};

struct footprint {
    // Owned by instructions, and by their sites: an unrolled loop has many of the first for one of the
    // second.
    struct index *_Atomic index;
    pthread_mutex_t lock;
    struct patches patches;
    bool has_polled;
};

struct known_site {
    enum usage usage;
    struct site *site;
};

// One warp's access, while its bits are being set.
struct marker {
    struct footprint *footprint;
    struct warp *warp;
    const struct touch *touch;
    uint64_t owner;
    unsigned grain_shift;
    device_address tile;
    shared_word *words; // that tile's
};

static const uint64_t SCRAMBLE = 0x9e3779b97f4a7c15;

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
           (!place.function->is_kernel || update->operands[update->operand_count - 1].kind != OPERAND_REGISTER);
}

static struct known_site *site_of_line(const struct ptx_place *calls, size_t count, enum usage usage)
{
    static struct map sites;
    struct device_stack stack = {0};
    for (size_t i = 0; i < count; i++)
        ptx_source_append(calls[i], &stack);
    uint64_t key[1 + 2 * MAX_DEVICE_FRAMES] = {usage};
    for (size_t i = 0; i < stack.count; i++) {
        key[1 + 2 * i] = (uintptr_t)(stack.frames[i].file ?: stack.frames[i].function);
        key[2 + 2 * i] = stack.frames[i].line;
    }
    size_t key_bytes = (1 + 2 * stack.count) * sizeof *key;
    struct known_site *known = map_get(&sites, key, key_bytes);
    if (known)
        return known;
    known = alloc_zeroed(1, sizeof *known);
    *known = (struct known_site){usage, alloc_zeroed(1, sizeof *known->site + count * sizeof *calls)};
    *known->site = (struct site){stack.frames[0].line, usage == USAGE_TALLY && may_count(*calls), count};
    memcpy(known->site->calls, calls, count * sizeof *calls);
    map_put(&sites, key, key_bytes, known);
    return known;
}

static const struct known_site *site_of(const struct warp *warp, const struct touch *touch)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct map sites;
    struct ptx_place calls[MAX_DEVICE_FRAMES];
    size_t count = 0;
    calls[count++] = touch->op->place;
    for (const struct frame *frame = warp->frame; frame->caller && count < COUNT_OF(calls);
         frame = frame->caller)
        calls[count++] = frame->call->exit->place;
    uint64_t key[1 + 2 * MAX_DEVICE_FRAMES];
    key[0] = touch->kind;
    for (size_t i = 0; i < count; i++) {
        key[1 + 2 * i] = (uintptr_t)calls[i].function;
        key[2 + 2 * i] = calls[i].instruction;
    }
    size_t key_bytes = (1 + 2 * count) * sizeof *key;
    pthread_mutex_lock(&lock);
    struct known_site *known = map_get(&sites, key, key_bytes);
    if (!known) {
        known = site_of_line(calls, count, usage_of(touch, warp->block->grid->code->function));
        map_put(&sites, key, key_bytes, known);
    }
    pthread_mutex_unlock(&lock);
    return known;
}

static struct index *create_index(unsigned shift)
{
    struct index *index = alloc_zeroed(1, sizeof *index + (sizeof *index->cells << shift));
    index->shift = shift;
    return index;
}

static inline size_t first_cell(const struct index *index, uint64_t owner, uint64_t tile)
{
    return (owner * SCRAMBLE + tile / TILE_BYTES) * SCRAMBLE >> (64 - index->shift);
}

static inline size_t next_cell(const struct index *index, size_t cell)
{
    return (cell + 1) & ((1ULL << index->shift) - 1);
}

static inline shared_word *look_up(const struct index *index, uint64_t owner, uint64_t tile)
{
    for (size_t i = first_cell(index, owner, tile);; i = next_cell(index, i)) {
        const struct cell *cell = &index->cells[i];
        shared_word *words = cell->words;
        if (!words || (cell->owner == owner && cell->tile == tile))
            return words;
    }
}

static void put(struct index *index, uint64_t owner, uint64_t tile, shared_word *words)
{
    size_t i = first_cell(index, owner, tile);
    while (index->cells[i].words)
        i = next_cell(index, i);
    index->cells[i].owner = owner;
    index->cells[i].tile = tile;
    atomic_store_explicit(&index->cells[i].words, words, memory_order_release);
    index->count++;
}

static void enter(struct footprint *footprint, uint64_t owner, uint64_t tile, shared_word *words)
{
    struct index *index = footprint->index;
    size_t capacity = 1ULL << index->shift;
    if (2 * index->count >= capacity) {
        struct index *larger = create_index(index->shift + 2);
        larger->smaller = index;
        for (const struct cell *cell = index->cells; cell < index->cells + capacity; cell++)
            if (cell->words)
                put(larger, cell->owner, cell->tile, cell->words);
        footprint->index = larger;
    }
    put(footprint->index, owner, tile, words);
}

__attribute__((noinline)) static shared_word *add_tile(struct marker marker)
{
    struct footprint *footprint = marker.footprint;
    const struct known_site *known = site_of(marker.warp, marker.touch);
    uint64_t line_owner = (uintptr_t)known + marker.grain_shift;
    pthread_mutex_lock(&footprint->lock);
    shared_word *words = look_up(footprint->index, line_owner, marker.tile);
    if (!words) {
        struct patch patch = patch_blank(marker.tile, marker.grain_shift, known->usage);
        patch.site = known->site;
        VECTOR_PUSH(&footprint->patches, patch);
        footprint->has_polled |= !usage_is_plain(patch.usage) && patch.usage != USAGE_SIGNAL;
        words = (shared_word *)patch.bits;
        enter(footprint, line_owner, marker.tile, words);
    }
    if (!look_up(footprint->index, marker.owner, marker.tile))
        enter(footprint, marker.owner, marker.tile, words);
    pthread_mutex_unlock(&footprint->lock);
    return words;
}

// `word` counts from address 0.
static inline void mark_word(struct marker *marker, uint64_t word, uint32_t bits)
{
    device_address address = word * WORD_BITS << marker->grain_shift;
    if (tile_of(address) != marker->tile) {
        marker->tile = tile_of(address);
        marker->words = look_up(marker->footprint->index, marker->owner, marker->tile) ?: add_tile(*marker);
    }
    shared_word *place = marker->words + (address % TILE_BYTES >> marker->grain_shift) / WORD_BITS;
    if (!(bits & ~atomic_load_explicit(place, memory_order_relaxed)))
        return;
    if (bits == UINT32_MAX)
        atomic_store_explicit(place, bits, memory_order_relaxed);
    else
        atomic_fetch_or_explicit(place, bits, memory_order_relaxed);
}

static inline void mark_range(struct marker *marker, device_address start, uint64_t bytes)
{
    uint64_t grain = start >> marker->grain_shift, end = grain + (bytes >> marker->grain_shift);
    while (grain < end) {
        uint64_t count = min_u64(end - grain, WORD_BITS - grain % WORD_BITS);
        mark_word(marker, grain / WORD_BITS, UINT32_MAX >> (WORD_BITS - count) << grain % WORD_BITS);
        grain += count;
    }
}

// For lanes that take one grain each. Neighbours in one word are set together.
static inline void mark_lanes(struct marker *marker, lane_mask mask)
{
    const struct touch *touch = marker->touch;
    uint64_t word = 0;
    uint32_t bits = 0;
    EACH_ACTIVE_LANE (lane, mask) {
        uint64_t grain = (touch->window->start + touch->offsets[lane]) >> marker->grain_shift;
        if (bits && grain / WORD_BITS != word) {
            mark_word(marker, word, bits);
            bits = 0;
        }
        word = grain / WORD_BITS;
        bits |= 1U << grain % WORD_BITS;
    }
    if (bits)
        mark_word(marker, word, bits);
}

// The bytes that half a warp covers if it is on one element or on adjacent ones, as in a 16x16 block; else 0.
static inline uint32_t run_bytes(const uint32_t *offsets, uint32_t bytes)
{
    uint32_t step = offsets[1] - offsets[0], expected = offsets[0], differs = 0;
    if (step && step != bytes)
        return 0;
    for (unsigned lane = 0; lane < RUN_LANES; lane++, expected += step)
        differs |= offsets[lane] ^ expected;
    return differs ? 0 : bytes + (RUN_LANES - 1) * step;
}

static void mark_scattered(struct marker marker)
{
    const struct touch *touch = marker.touch;
    lane_mask left = touch->mask;
    for (unsigned first = 0; first < LANES; first += RUN_LANES) {
        lane_mask half = ((1U << RUN_LANES) - 1) << first;
        uint32_t bytes = (left & half) == half ? run_bytes(touch->offsets + first, touch->bytes) : 0;
        if (bytes) {
            mark_range(&marker, touch->window->start + touch->offsets[first], bytes);
            left &= ~half;
        }
    }
    if (touch->bytes == 1U << marker.grain_shift)
        mark_lanes(&marker, left);
    else
        EACH_ACTIVE_LANE (lane, left)
            mark_range(&marker, touch->window->start + touch->offsets[lane], touch->bytes);
}

void footprint_note(struct warp *warp, const struct touch *touch)
{
    device_address start = touch->window->start + touch->offsets[first_lane(touch->mask)];
    struct marker marker = {.footprint = warp->block->grid->options->footprint,
                            .warp = warp,
                            .touch = touch,
                            .grain_shift = __builtin_ctzll(start | touch->bytes | 1 << MAX_GRAIN_SHIFT),
                            .tile = UINT64_MAX};
    marker.owner = (uintptr_t)touch->op + marker.grain_shift * ACCESS_KIND_COUNT + touch->kind;
    for (const struct frame *frame = warp->frame; frame->caller; frame = frame->caller)
        marker.owner = marker.owner * SCRAMBLE + (uintptr_t)frame->call;
    if (touch->is_contiguous)
        mark_range(&marker, start, (uint64_t)LANES * touch->bytes);
    else
        mark_scattered(marker);
}

struct footprint *footprint_create(void)
{
    struct footprint *footprint = alloc_zeroed(1, sizeof *footprint);
    *footprint = (struct footprint){create_index(FIRST_INDEX_SHIFT), .lock = PTHREAD_MUTEX_INITIALIZER};
    return footprint;
}

bool footprint_has_polled(const struct footprint *footprint)
{
    return footprint->has_polled;
}

static int compare_patches(const void *left, const void *right)
{
    const struct patch *a = left, *b = right;
    if (a->site->line != b->site->line)
        return a->site->line < b->site->line ? -1 : 1;
    return a->tile != b->tile ? (a->tile < b->tile ? -1 : 1) : (int)a->usage - (int)b->usage;
}

void footprint_finish(struct footprint *footprint, struct patches *patches)
{
    struct patches *own = &footprint->patches;
    if (own->count)
        qsort(own->items, own->count, sizeof *own->items, compare_patches);
    for (size_t i = 0; i < own->count; i++)
        if (patch_tighten(&own->items[i]))
            VECTOR_PUSH(patches, own->items[i]);
    for (struct index *index = footprint->index, *smaller; index; index = smaller) {
        smaller = index->smaller;
        free(index);
    }
    free(own->items);
    free(footprint);
}
