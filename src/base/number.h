// Small arithmetic, and the types that every layer shares.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// An address as device code sees it. The host cannot, in general, follow it.
typedef uint64_t device_address;

// The shape of a grid or block, or a position in one.
struct xyz {
    uint32_t x, y, z;
};

static inline uint64_t xyz_volume(struct xyz shape)
{
    return (uint64_t)shape.x * shape.y * shape.z;
}

static inline struct xyz xyz_position(struct xyz shape, uint64_t index)
{
    return (struct xyz){index % shape.x, index / shape.x % shape.y, index / shape.x / shape.y};
}

static inline uint64_t xyz_index(struct xyz shape, struct xyz position)
{
    return ((uint64_t)position.z * shape.y + position.y) * shape.x + position.x;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

// Whether `bytes` at `address` lie within `extent_bytes` at `start`. Never overflows.
static inline bool range_holds(uint64_t start, uint64_t extent_bytes, uint64_t address, uint64_t bytes)
{
    return bytes <= extent_bytes && address - start <= extent_bytes - bytes;
}
