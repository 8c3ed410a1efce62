// Writes down what went wrong, where the host can read it even after a fault. Evidence is passed by pointer
// and nothing large is inlined, since a callee's registers count against its kernel's.
#pragma once

#include "gpu/instrument/protocol.h"

#define ENTRY extern "C" __device__ __noinline__
#define OUTLINED static __device__ __noinline__
#define INLINED static __device__ __forceinline__

extern "C" {
__device__ control *__cuwhy_control;
}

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

constexpr unsigned PAGE_BITS = 21, SHARED_PAGE_BITS = 7;
constexpr unsigned GRACE_NANOSECONDS = 200000, OBJECTS_PER_SITE = 4, TALLY_PROBES = 64;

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

// Leaves word of what the thread is about to do. With `probes` it then touches the address, and takes the
// word back if the launch survives.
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
