// What each arithmetic instruction means for one lane. This is the definition: lanes/ only speeds up the
// common cases, and is tested against it.
#pragma once

#include "ptx/opcode.h"

#include <string.h>

struct scalar {
    uint64_t in[4], out[2];
    bool carry; // in and out
};

// Returns false, whatever the operands, for a form that it does not have.
bool scalar_evaluate(const struct ptx_form *form, struct scalar *scalar);
bool scalar_integer(const struct ptx_form *form, struct scalar *scalar);
bool scalar_float(const struct ptx_form *form, struct scalar *scalar);
bool scalar_convert(const struct ptx_form *form, struct scalar *scalar);

// A comparison is the set of outcomes for which it holds; 0 if the form has none.
enum outcome { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
unsigned scalar_comparison(const struct ptx_form *form);

// One element of a floating-point type; of a packed one, its low half.
long double float_decode(uint64_t bits, enum ptx_type type, bool flushes);
// Rounds as the form says, and to nearest if it does not say.
uint64_t float_encode(long double value, enum ptx_type type, const struct ptx_form *form);
// The form's rounding as an FE_ constant.
int float_rounding(const struct ptx_form *form);

// The low bits of `bits` as an integer of that type, extended to 64.
static inline uint64_t extend(uint64_t bits, enum ptx_type type)
{
    unsigned spare = 64 - 8 * min_u64(ptx_type_bytes(type), 8);
    if (type == TYPE_PRED || spare == 64)
        return bits;
    return ptx_type_class(type) == CLASS_SIGNED ? (uint64_t)((int64_t)(bits << spare) >> spare)
                                                : bits << spare >> spare;
}

static inline float f32_value(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double f64_value(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t f32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t f64_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}
