// The device functions that instrumented code calls when a check fails. The build turns them into PTX, which
// is added to every module. Evidence is passed by pointer and nothing large is inlined, since a callee's
// registers count against its kernel's.
#include "gpu/instrument/protocol.h"

#define ENTRY extern "C" __device__ __noinline__
#define OUTLINED static __device__ __noinline__
#define INLINED static __device__ __forceinline__

extern "C" {
__device__ control *__cuwhy_control;
}

constexpr unsigned PAGE_BITS = 21, SHARED_PAGE_BITS = 7;
constexpr unsigned GRACE_NANOSECONDS = 200000, OBJECTS_PER_SITE = 4, TALLY_PROBES = 64;
constexpr uint64_t LOCAL_REACH_BYTES = 1 << 19, NEAR_BYTES = 1 << 20;

template <typename T> INLINED volatile T &fresh(T &word)
{
    return word;
}

INLINED unsigned long long *atomic(uint64_t &word)
{
    return reinterpret_cast<unsigned long long *>(&word);
}

INLINED bool holds(uint64_t start, uint64_t extent_bytes, uint64_t address, uint64_t bytes)
{
    return bytes <= extent_bytes && address - start <= extent_bytes - bytes;
}

// Evidence

INLINED sighting sighting_at(uint32_t site, uint64_t trail, uint64_t address, uint32_t verdict)
{
    uint64_t block = ((uint64_t)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    uint32_t thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    sighting seen = {trail, block * MAX_BLOCK_THREADS + thread, address};
    seen.site = site;
    seen.verdict = verdict;
    return seen;
}

// The thread's place among those of its launch, with no gaps between blocks.
INLINED uint64_t rank_of(const sighting *seen)
{
    return seen->thread / MAX_BLOCK_THREADS * (blockDim.x * blockDim.y * blockDim.z) +
           seen->thread % MAX_BLOCK_THREADS;
}

OUTLINED void copy_words(void *to, const void *from, unsigned bytes)
{
#pragma unroll 1
    for (unsigned i = 0; i < bytes / 8; i++)
        ((volatile uint64_t *)to)[i] = ((const volatile uint64_t *)from)[i];
}

// The verdict goes last, so that a fault cannot leave half a sighting.
OUTLINED void publish(sighting *to, sighting *seen)
{
    uint32_t verdict = seen->verdict;
    seen->sequence = atomicAdd(&__cuwhy_control->sequence, 1);
    seen->verdict = fresh(to->verdict);
    copy_words(to, seen, sizeof *seen);
    __threadfence_system();
    fresh(to->verdict) = seen->verdict = verdict;
    __threadfence_system();
}

OUTLINED tally *claim_tally(const sighting *seen)
{
    uint32_t place = ((uint32_t)seen->trail * TRAIL_FACTOR + seen->site) * TRAIL_FACTOR | 1;
    uint32_t object = seen->allocated_site ? seen->allocated_site : seen->object_start >> 4;
    uint64_t key = (uint64_t)place << 32 | object;
#pragma unroll 1
    for (unsigned i = 0, objects = 0; i < TALLY_PROBES && objects < OBJECTS_PER_SITE; i++) {
        tally *candidate = &__cuwhy_control->tallies[((place >> 16) + i) % TALLY_COUNT];
        uint64_t held = fresh(candidate->key);
        if (!held)
            held = atomicCAS(atomic(candidate->key), 0, key);
        if (!held || held == key)
            return candidate;
        objects += held >> 32 == place;
    }
    return nullptr;
}

// Reads first, so that a bug that fires a billion times costs few atomics.
INLINED bool raise_to(uint64_t &word, uint64_t value)
{
    return fresh(word) < value && atomicMax(atomic(word), value) < value;
}

OUTLINED void publish_if_first(tally *counts, sighting *seen)
{
    mailbox *box = __cuwhy_control->mailbox;
    while (fresh(counts->not_first_thread) == ~seen->thread)
        if (!atomicExch(&counts->lock, 1)) {
            if (fresh(counts->not_first_thread) == ~seen->thread) {
                publish(&box->tallies[counts - __cuwhy_control->tallies].first, seen);
                fresh(box->has_news) = 1;
                __threadfence_system();
                fresh(counts->is_published) = 1;
            }
            atomicExch(&counts->lock, 0);
            return;
        }
}

// Records a certain error. On return the host has a record of it, whatever happens to the launch.
OUTLINED void report(sighting *seen)
{
    tally *counts = claim_tally(seen);
    if (!counts)
        return;
    uint32_t launch_plus_1 = (seen->trail >> 32) + 1, owner = fresh(counts->launch_plus_1);
    if (!owner)
        owner = atomicCAS(&counts->launch_plus_1, 0, launch_plus_1);
    if (owner && owner != launch_plus_1)
        return;
    raise_to(counts->totals.not_lowest, ~(seen->address - seen->object_start + OFFSET_BIAS));
    raise_to(counts->totals.highest, seen->address - seen->object_start + OFFSET_BIAS);
    raise_to(counts->totals.last_thread, seen->thread);
    if (raise_to(counts->not_first_thread, ~seen->thread))
        publish_if_first(counts, seen);

    uint32_t rank = rank_of(seen) % TALLY_THREADS, bit = 1U << rank % 32, &word = counts->seen[rank / 32];
    if (!(fresh(word) & bit) && !(atomicOr(&word, bit) & bit)) {
        atomicAdd(atomic(counts->totals.threads), 1);
        __nanosleep(GRACE_NANOSECONDS); // lets the other threads be counted before a fault ends them
        copy_words(&__cuwhy_control->mailbox->tallies[counts - __cuwhy_control->tallies].totals,
                   &counts->totals, sizeof(totals));
        __threadfence_system();
    }
    while (!fresh(counts->is_published))
        __nanosleep(1000);
}

// Lets the hardware decide whether the address faults, and with which error.
INLINED void touch(uint64_t address)
{
    asm volatile("{ .reg .b32 byte; ld.volatile.u8 byte, [%0]; st.volatile.u32 [%1], byte; }" ::"l"(address),
                 "l"(&__cuwhy_control->touched));
}

// Never 0.
INLINED uint64_t page_of(uint64_t address)
{
    return (address >> (__isShared((void *)address) ? SHARED_PAGE_BITS : PAGE_BITS)) + 1;
}

INLINED volatile uint64_t &page_note(uint64_t address)
{
    return __cuwhy_control->mapped_pages[page_of(address) % MAPPED_PAGE_COUNT];
}

// Leaves word of what the thread is about to do. With `probes` it then touches the address, and if the launch
// survives, the memory is of a kind that cuwhy does not track and the access was right.
OUTLINED void foretell(sighting *seen, bool probes)
{
    uint32_t index = rank_of(seen) % OMEN_COUNT;
    sighting *omen = &__cuwhy_control->mailbox->omens[index];
    while (!(probes && page_note(seen->address) == page_of(seen->address))) {
        if (!atomicExch(&__cuwhy_control->omen_locks[index], 1)) {
            publish(omen, seen);
            __nanosleep(GRACE_NANOSECONDS);
            if (probes) {
                touch(seen->address);
                __threadfence_system();
                fresh(omen->verdict) = VERDICT_NONE;
                page_note(seen->address) = page_of(seen->address);
                __threadfence_system();
            }
            atomicExch(&__cuwhy_control->omen_locks[index], 0);
            return;
        }
        __nanosleep(GRACE_NANOSECONDS / 8);
    }
}

// Finding objects

struct object {
    uint64_t start, bytes;
    uint32_t traits, allocated_site, freed_site;
};

// The last entry that starts at or below the address.
template <typename Entry> INLINED Entry *search(Entry *entries, uint32_t count, uint64_t address)
{
#pragma unroll 1
    while (count > 1) {
        uint32_t half = count / 2;
        entries += entries[half].start <= address ? half : 0;
        count -= half;
    }
    return entries;
}

// The object that holds the address, or whose padding does.
OUTLINED bool find_in_table(uint64_t address, object *found)
{
    volatile table_head &head = __cuwhy_control->head;
    uint64_t version;
    uint32_t ticket;
    do {
        version = head.version;
        const volatile table *objects = head.table;
        auto *entry = search((const volatile table_entry *)(objects + 1), objects->count, address);
        *found = {entry->start, entry->bytes, entry->traits};
        ticket = entry->free_ticket;
        __threadfence();
    } while (version != head.version);
    if (ticket && fresh(__cuwhy_control->free_marks[ticket % FREE_MARK_COUNT]) == ticket)
        found->traits |= ENTRY_FREED;
    return address - found->start < found->bytes + (found->traits & ENTRY_PADDED ? PAD_BYTES : 0);
}

INLINED volatile heap_entry &heap_entry_at(uint64_t address)
{
    const heap_head &heap = __cuwhy_control->heap;
    return heap.entries[address / HEAP_GRANULE_BYTES & heap.mask];
}

// A block's padding is one granule long, so it reaches into a granule that describes another block or none.
OUTLINED bool find_in_heap(uint64_t address, object *found)
{
#pragma unroll 1
    for (unsigned back = 0; __cuwhy_control->heap.entries && back <= 1; back++) {
        volatile heap_entry &entry = heap_entry_at(address - back * HEAP_GRANULE_BYTES);
        uint64_t start = entry.start;
        __threadfence();
        *found = {start, entry.bytes, ENTRY_PADDED | ENTRY_EXACT, entry.allocated_site, entry.freed_site};
        found->traits |= found->freed_site ? ENTRY_FREED : 0;
        __threadfence();
        if (start && entry.start == start && address - start < found->bytes + HEAP_GRANULE_BYTES)
            return true;
    }
    return false;
}

INLINED bool find(uint64_t address, object *found)
{
    return find_in_table(address, found) || find_in_heap(address, found);
}

INLINED void blame(sighting *seen, const object *guilty, uint32_t verdict)
{
    seen->verdict = verdict;
    seen->object_start = guilty->start;
    seen->object_bytes = guilty->bytes;
    seen->allocated_site = guilty->allocated_site;
    seen->freed_site = guilty->freed_site;
}

// Judging accesses

INLINED bounds bounds_of(uint64_t start, uint64_t bytes)
{
    return {start, start + bytes - 1};
}

INLINED object shared_window(uint64_t address)
{
    uint32_t total_bytes, offset = __cvta_generic_to_shared((void *)address) & SHARED_OFFSET_MASK;
    asm("mov.u32 %0, %%total_smem_size;" : "=r"(total_bytes));
    return {address - offset, total_bytes + SHARED_RESERVED_BYTES};
}

INLINED bounds let_hardware_judge(sighting *seen)
{
    foretell(seen, true);
    seen->verdict = VERDICT_NONE;
    return bounds_of(seen->address >> SHARED_PAGE_BITS << SHARED_PAGE_BITS, 1 << SHARED_PAGE_BITS);
}

// Sets seen->verdict to what is wrong with the access, if anything is.
OUTLINED bounds judge_place(sighting *seen, uint32_t question)
{
    uint64_t address = seen->address;
    object found = {};
    if (question & ASK_VARIABLE) {
        if (holds(seen->object_start, seen->object_bytes, address, seen->bytes))
            return bounds_of(seen->object_start, seen->object_bytes);
        if (question & ASK_STRICT) {
            seen->verdict = VERDICT_BY_POINTER;
            return {};
        }
    }
    if (__isLocal((void *)address))
        return bounds_of(address - LOCAL_REACH_BYTES, 2 * LOCAL_REACH_BYTES);
    if (__isShared((void *)address)) {
        found = shared_window(address);
        if (holds(found.start, found.bytes, address, seen->bytes))
            return bounds_of(found.start, found.bytes);
        blame(seen, &found, VERDICT_OUTSIDE_SHARED);
        return let_hardware_judge(seen);
    }

    bool has_root = seen->pointer && find(seen->pointer, &found) && found.traits & ENTRY_EXACT &&
                    seen->pointer - found.start < found.bytes;
    if (has_root && !(found.traits & ENTRY_FREED) && holds(found.start, found.bytes, address, seen->bytes))
        return bounds_of(found.start, found.bytes);
    // A loose pointer may be meant for any object, but hardly for untracked memory just beside its own.
    if (has_root &&
        (question & ASK_STRICT || address - found.start + NEAR_BYTES < found.bytes + 2 * NEAR_BYTES)) {
        blame(seen, &found, VERDICT_BY_POINTER);
        // A pointer biased from a neighbour can lie in a freed object, or in one that has no padding.
        if (question & ASK_STRICT && (found.traits & (ENTRY_FREED | ENTRY_PADDED)) == ENTRY_PADDED)
            return {};
    }
    bool is_found = find(address, &found);
    if (is_found && !(found.traits & ENTRY_FREED) &&
        (holds(found.start, found.bytes, address, seen->bytes) || !(found.traits & ENTRY_EXACT))) {
        seen->verdict = VERDICT_NONE;
        return bounds_of(found.start, found.bytes);
    }
    if (seen->verdict)
        return {};
    if (is_found) {
        blame(seen, &found, VERDICT_BY_ADDRESS);
        return {};
    }
    seen->verdict = VERDICT_BY_ADDRESS;
    return let_hardware_judge(seen);
}

OUTLINED bounds judge_slowly(uint32_t question, uint64_t trail, uint64_t address, uint32_t bytes,
                             uint64_t pointer, uint64_t variable_bytes)
{
    sighting seen = sighting_at(question >> ASK_BITS, trail, address, VERDICT_NONE);
    seen.bytes = bytes;
    seen.pointer = pointer;
    seen.object_start = question & ASK_VARIABLE ? pointer : 0;
    seen.object_bytes = variable_bytes;
    bounds allowed = judge_place(&seen, question);
    if (seen.address & ((1 << (question & ASK_ALIGNMENT)) - 1)) {
        seen.verdict = seen.verdict ? seen.verdict : VERDICT_BY_ADDRESS;
        foretell(&seen, false);
        return {~0ULL, 1}; // performed, so that it faults
    }
    if (!seen.verdict)
        return allowed;
    report(&seen);
    if ((question & ASK_SPACE) != ASK_READ_ONLY)
        touch(seen.address);
    return {};
}

// Returns bounds within which accesses through that pointer need not ask again, or zeroes to skip this one.
// The first search reads through the cache, which may be stale: it can only acquit.
ENTRY bounds __cuwhy_judge(uint64_t base, uint64_t trail, uint64_t pointer, uint64_t variable_bytes,
                           uint32_t question, int32_t offset, uint32_t bytes)
{
    uint64_t address = base + offset;
    if (!bytes)
        return {~0ULL, 1};
    if (question & ASK_SPACE) {
        // These addresses have 32 bits, and one that has wrapped around is best shown as lying before its
        // object.
        int32_t distance = address - pointer;
        if ((question & ASK_SPACE) == ASK_SHARED)
            pointer = (uint64_t)__cvta_shared_to_generic(pointer);
        else if ((question & ASK_SPACE) == ASK_LOCAL)
            pointer = (uint64_t)__cvta_local_to_generic(pointer);
        address = pointer + distance;
    }
    if (!(question & ASK_VARIABLE) && !(address & ((1 << (question & ASK_ALIGNMENT)) - 1))) {
        const table *objects = __cuwhy_control->head.table;
        const table_entry *entry = search((const table_entry *)(objects + 1), objects->count,
                                          question & ASK_STRICT ? pointer : address);
        uint32_t ticket = entry->free_ticket;
        if (holds(entry->start, entry->bytes, address, bytes) && !(entry->traits & ENTRY_FREED) &&
            (!ticket || __cuwhy_control->free_marks[ticket % FREE_MARK_COUNT] != ticket))
            return bounds_of(entry->start, entry->bytes);
    }
    return judge_slowly(question, trail, address, bytes, pointer, variable_bytes);
}

ENTRY void __cuwhy_stop(uint32_t site, uint64_t trail, uint64_t target)
{
    sighting seen = sighting_at(site, trail, target, VERDICT_STOP);
    foretell(&seen, false);
}

// Taking their addresses holds these to the standard calling convention, under which the callee saves
// registers. Otherwise the caller spills all that it has, in its hot code.
extern "C" {
__device__ void *__cuwhy_entries[] = {(void *)__cuwhy_judge, (void *)__cuwhy_stop};
}

// The device heap

// A reader sees either a whole entry or none.
OUTLINED void describe_block(uint64_t start, uint32_t bytes, uint32_t allocated_site, uint32_t freed_site)
{
#pragma unroll 1
    for (uint64_t at = start - start % HEAP_GRANULE_BYTES; at < start + max(bytes, 1U);
         at += HEAP_GRANULE_BYTES) {
        volatile heap_entry &entry = heap_entry_at(at);
        entry.start = 0;
        __threadfence();
        if (allocated_site) {
            entry.bytes = bytes;
            entry.allocated_site = allocated_site;
            entry.freed_site = freed_site;
            __threadfence();
            entry.start = start;
        }
    }
    __threadfence();
}

// Puts a block, or nothing, in one place of the quarantine, and frees what was there.
OUTLINED void quarantine(uint32_t index, uint64_t block)
{
    uint64_t oldest = atomicExch(atomic(__cuwhy_control->heap_quarantine[index]), block);
    if (!oldest)
        return;
    describe_block(oldest, heap_entry_at(oldest).bytes, 0, 0);
    free((void *)oldest);
}

ENTRY void *__cuwhy_malloc(uint64_t bytes, uint32_t site, uint64_t)
{
    const heap_head &heap = __cuwhy_control->heap;
    if (!heap.entries || !bytes || bytes > heap.mask * HEAP_GRANULE_BYTES)
        return malloc(bytes);
    void *block = malloc(bytes + HEAP_GRANULE_BYTES);
#pragma unroll 1
    for (uint32_t i = 0; !block && i < HEAP_QUARANTINE_COUNT; i++)
        quarantine(i, 0);
    block = block ? block : malloc(bytes + HEAP_GRANULE_BYTES);
    if (block)
        describe_block((uint64_t)block, bytes, site, 0);
    return block;
}

ENTRY void __cuwhy_free(void *block, uint32_t site, uint64_t trail)
{
    if (!block)
        return;
    sighting seen = sighting_at(site, trail, (uint64_t)block, VERDICT_FREE_UNKNOWN);
    object found;
    if (find_in_heap(seen.address, &found)) {
        if (found.start != seen.address) {
            blame(&seen, &found, VERDICT_FREE_INTERIOR);
        } else if ((found.freed_site =
                        atomicCAS((uint32_t *)&heap_entry_at(found.start).freed_site, 0, site))) {
            blame(&seen, &found, VERDICT_FREE_TWICE);
        } else {
            describe_block(found.start, found.bytes, found.allocated_site, site);
            quarantine(atomicAdd(&__cuwhy_control->heap_frees, 1) % HEAP_QUARANTINE_COUNT, found.start);
            return;
        }
    } else if (__isGlobal(block) && !find_in_table(seen.address, &found)) {
        free(block); // unchecked code may have allocated it
        return;
    }
    report(&seen);
}
