// The common arithmetic, 32 lanes at a time. cpu/scalar.h defines what each must compute.
#include "cpu/lanes/lanes.h"
#include "cpu/layout.h"
#include "cpu/registers.h"
#include "cpu/scalar.h"

#include <math.h>

struct lane_loop {
    compute_function *compute;
    unsigned char bytes[4]; // of d, a, b and c
};

// Defines `name`, a lane_loop that computes `value` from a, b and c.
#define COMPUTE(name, d_type, a_type, b_type, c_type, value)                                            \
    static void name##_lanes(void *ds, const void *as, const void *bs, const void *cs, uint64_t detail) \
    {                                                                                                   \
        INDEPENDENT_LANES                                                                               \
        EACH_LANE (lane) {                                                                              \
            a_type a = ((const a_type *)as)[lane];                                                      \
            b_type b = ((const b_type *)bs)[lane];                                                      \
            c_type c = ((const c_type *)cs)[lane];                                                      \
            (void)b, (void)c, (void)detail;                                                             \
            ((d_type *)ds)[lane] = (value);                                                             \
        }                                                                                               \
    }                                                                                                   \
    static const struct lane_loop name = {name##_lanes,                                                 \
                                          {sizeof(d_type), sizeof(a_type), sizeof(b_type), sizeof(c_type)}};

ALWAYS_INLINE uint32_t outcome_in(uint32_t wanted, bool is_less, bool is_equal, bool is_greater)
{
    // Start from the answer for unordered operands, and flip it for an outcome whose answer differs.
    uint32_t unordered = -(wanted / UNORDERED & 1), differing = wanted ^ unordered;
    return unordered ^ (-(uint32_t)is_less & -(differing / LESS & 1)) ^
           (-(uint32_t)is_equal & -(differing / EQUAL & 1)) ^
           (-(uint32_t)is_greater & -(differing / GREATER & 1));
}

ALWAYS_INLINE float flush(float value)
{
    return fabsf(value) < 0x1p-126F ? copysignf(0, value) : value;
}

// clang-format off
COMPUTE(move_32, uint32_t, uint32_t, uint32_t, uint32_t, a)
COMPUTE(select_32, uint32_t, uint32_t, uint32_t, uint32_t, c ? a : b)
COMPUTE(add_32, uint32_t, uint32_t, uint32_t, uint32_t, a + b)
COMPUTE(sub_32, uint32_t, uint32_t, uint32_t, uint32_t, a - b)
COMPUTE(neg_32, uint32_t, uint32_t, uint32_t, uint32_t, -a)
COMPUTE(and_32, uint32_t, uint32_t, uint32_t, uint32_t, a & b)
COMPUTE(or_32, uint32_t, uint32_t, uint32_t, uint32_t, a | b)
COMPUTE(xor_32, uint32_t, uint32_t, uint32_t, uint32_t, a ^ b)
COMPUTE(not_32, uint32_t, uint32_t, uint32_t, uint32_t, ~a)
COMPUTE(mul_32, uint32_t, uint32_t, uint32_t, uint32_t, a * b)
COMPUTE(mad_32, uint32_t, uint32_t, uint32_t, uint32_t, a * b + c)
COMPUTE(shl_32, uint32_t, uint32_t, uint32_t, uint32_t, b < 32 ? a << (b & 31) : 0)
COMPUTE(shr_u32, uint32_t, uint32_t, uint32_t, uint32_t, b < 32 ? a >> (b & 31) : 0)
COMPUTE(shr_s32, int32_t, int32_t, uint32_t, int32_t, a >> (b < 32 ? b : 31))
COMPUTE(least_u32, uint32_t, uint32_t, uint32_t, uint32_t, a < b ? a : b)
COMPUTE(greatest_u32, uint32_t, uint32_t, uint32_t, uint32_t, a > b ? a : b)
COMPUTE(least_s32, int32_t, int32_t, int32_t, int32_t, a < b ? a : b)
COMPUTE(greatest_s32, int32_t, int32_t, int32_t, int32_t, a > b ? a : b)
COMPUTE(div_u32, uint32_t, uint32_t, uint32_t, uint32_t, b ? a / b : UINT32_MAX)
COMPUTE(rem_u32, uint32_t, uint32_t, uint32_t, uint32_t, b ? a % b : UINT32_MAX)
COMPUTE(div_s32, int32_t, int32_t, int32_t, int32_t, b == -1 ? (int32_t)-(uint32_t)a : b ? a / b : -1)
COMPUTE(rem_s32, int32_t, int32_t, int32_t, int32_t, b == -1 ? 0 : b ? a % b : -1)
COMPUTE(abs_s32, int32_t, int32_t, int32_t, int32_t, a < 0 ? -(uint32_t)a : (uint32_t)a)
COMPUTE(popc_32, uint32_t, uint32_t, uint32_t, uint32_t, __builtin_popcountll(a))
COMPUTE(compare_u32, uint32_t, uint32_t, uint32_t, uint32_t, outcome_in(detail, a < b, a == b, a > b))
COMPUTE(compare_s32, uint32_t, int32_t, int32_t, int32_t, outcome_in(detail, a < b, a == b, a > b))

COMPUTE(move_64, uint64_t, uint64_t, uint64_t, uint64_t, a)
COMPUTE(select_64, uint64_t, uint64_t, uint64_t, uint32_t, c ? a : b)
COMPUTE(add_64, uint64_t, uint64_t, uint64_t, uint64_t, a + b)
COMPUTE(sub_64, uint64_t, uint64_t, uint64_t, uint64_t, a - b)
COMPUTE(neg_64, uint64_t, uint64_t, uint64_t, uint64_t, -a)
COMPUTE(and_64, uint64_t, uint64_t, uint64_t, uint64_t, a & b)
COMPUTE(or_64, uint64_t, uint64_t, uint64_t, uint64_t, a | b)
COMPUTE(xor_64, uint64_t, uint64_t, uint64_t, uint64_t, a ^ b)
COMPUTE(not_64, uint64_t, uint64_t, uint64_t, uint64_t, ~a)
COMPUTE(mul_64, uint64_t, uint64_t, uint64_t, uint64_t, a * b)
COMPUTE(mad_64, uint64_t, uint64_t, uint64_t, uint64_t, a * b + c)
COMPUTE(shl_64, uint64_t, uint64_t, uint32_t, uint64_t, b < 64 ? a << (b & 63) : 0)
COMPUTE(shr_u64, uint64_t, uint64_t, uint32_t, uint64_t, b < 64 ? a >> (b & 63) : 0)
COMPUTE(shr_s64, int64_t, int64_t, uint32_t, int64_t, a >> (b < 64 ? b : 63))
COMPUTE(least_u64, uint64_t, uint64_t, uint64_t, uint64_t, a < b ? a : b)
COMPUTE(greatest_u64, uint64_t, uint64_t, uint64_t, uint64_t, a > b ? a : b)
COMPUTE(least_s64, int64_t, int64_t, int64_t, int64_t, a < b ? a : b)
COMPUTE(greatest_s64, int64_t, int64_t, int64_t, int64_t, a > b ? a : b)
COMPUTE(div_u64, uint64_t, uint64_t, uint64_t, uint64_t, b ? a / b : UINT64_MAX)
COMPUTE(rem_u64, uint64_t, uint64_t, uint64_t, uint64_t, b ? a % b : UINT64_MAX)
COMPUTE(div_s64, int64_t, int64_t, int64_t, int64_t, b == -1 ? (int64_t)-(uint64_t)a : b ? a / b : -1)
COMPUTE(rem_s64, int64_t, int64_t, int64_t, int64_t, b == -1 ? 0 : b ? a % b : -1)
COMPUTE(abs_s64, int64_t, int64_t, int64_t, int64_t, a < 0 ? -(uint64_t)a : (uint64_t)a)
COMPUTE(popc_64, uint32_t, uint64_t, uint64_t, uint64_t, __builtin_popcountll(a))
COMPUTE(compare_u64, uint32_t, uint64_t, uint64_t, uint64_t, outcome_in(detail, a < b, a == b, a > b))
COMPUTE(compare_s64, uint32_t, int64_t, int64_t, int64_t, outcome_in(detail, a < b, a == b, a > b))

COMPUTE(compare_u16, uint32_t, uint32_t, uint32_t, uint32_t, outcome_in(detail, (uint16_t)a < (uint16_t)b, (uint16_t)a == (uint16_t)b, (uint16_t)a > (uint16_t)b))
COMPUTE(mul_wide_u16, uint32_t, uint32_t, uint32_t, uint32_t, (uint32_t)(uint16_t)a * (uint32_t)(uint16_t)b)
COMPUTE(compare_s16, uint32_t, uint32_t, uint32_t, uint32_t, outcome_in(detail, (int16_t)a < (int16_t)b, (int16_t)a == (int16_t)b, (int16_t)a > (int16_t)b))
COMPUTE(mul_wide_s16, uint32_t, uint32_t, uint32_t, uint32_t, (uint32_t)(int16_t)a * (uint32_t)(int16_t)b)
COMPUTE(mul_wide_u32, uint64_t, uint32_t, uint32_t, uint32_t, (uint64_t)a * b)
COMPUTE(mad_wide_u32, uint64_t, uint32_t, uint32_t, uint64_t, (uint64_t)a * b + c)
COMPUTE(mul_high_u32, uint32_t, uint32_t, uint32_t, uint32_t, (uint64_t)a * b >> 32)
COMPUTE(mul_wide_s32, int64_t, int32_t, int32_t, int32_t, (int64_t)a * b)
COMPUTE(mad_wide_s32, uint64_t, int32_t, int32_t, uint64_t, (int64_t)a * b + c)
COMPUTE(mul_high_s32, int32_t, int32_t, int32_t, int32_t, (int64_t)a * b >> 32)
COMPUTE(to_generic, uint64_t, uint64_t, uint64_t, uint64_t, SHARED_WINDOW + (uint32_t)a)
COMPUTE(to_shared, uint64_t, uint64_t, uint64_t, uint64_t, (uint32_t)a)

COMPUTE(add_f32, float, float, float, float, a + b)
COMPUTE(sub_f32, float, float, float, float, a - b)
COMPUTE(mul_f32, float, float, float, float, a * b)
COMPUTE(div_f32, float, float, float, float, a / b)
COMPUTE(fma_f32, float, float, float, float, fmaf(a, b, c))
COMPUTE(rcp_f32, float, float, float, float, 1 / a)
COMPUTE(sqrt_f32, float, float, float, float, sqrtf(a))
COMPUTE(rsqrt_f32, float, float, float, float, 1 / sqrt((double)a))
COMPUTE(neg_f32, float, float, float, float, -a)
COMPUTE(abs_f32, float, float, float, float, fabsf(a))
COMPUTE(least_f32, float, float, float, float, b != b || a < b || (a == b && copysignf(1, a) < 0) ? a : b)
COMPUTE(greatest_f32, float, float, float, float, b != b || a > b || (a == b && copysignf(1, a) > 0) ? a : b)
COMPUTE(compare_f32, uint32_t, float, float, float, outcome_in(detail, a < b, a == b, a > b))

COMPUTE(add_f64, double, double, double, double, a + b)
COMPUTE(sub_f64, double, double, double, double, a - b)
COMPUTE(mul_f64, double, double, double, double, a * b)
COMPUTE(div_f64, double, double, double, double, a / b)
COMPUTE(fma_f64, double, double, double, double, fma(a, b, c))
COMPUTE(rcp_f64, double, double, double, double, 1 / a)
COMPUTE(sqrt_f64, double, double, double, double, sqrt(a))
COMPUTE(neg_f64, double, double, double, double, -a)
COMPUTE(abs_f64, double, double, double, double, fabs(a))
COMPUTE(least_f64, double, double, double, double, b != b || a < b || (a == b && copysign(1, a) < 0) ? a : b)
COMPUTE(greatest_f64, double, double, double, double, b != b || a > b || (a == b && copysign(1, a) > 0) ? a : b)
COMPUTE(compare_f64, uint32_t, double, double, double, outcome_in(detail, a < b, a == b, a > b))

COMPUTE(ex2_f32, float, float, float, float, exp2f(a))
COMPUTE(lg2_f32, float, float, float, float, log2f(a))
COMPUTE(sin_f32, float, float, float, float, sinf(a))
COMPUTE(cos_f32, float, float, float, float, cosf(a))
COMPUTE(add_flushed, float, float, float, float, flush(flush(a) + flush(b)))
COMPUTE(sub_flushed, float, float, float, float, flush(flush(a) - flush(b)))
COMPUTE(mul_flushed, float, float, float, float, flush(flush(a) * flush(b)))
COMPUTE(fma_flushed, float, float, float, float, flush(fmaf(flush(a), flush(b), flush(c))))
COMPUTE(div_flushed, float, float, float, float, flush(flush(a) / flush(b)))
COMPUTE(rcp_flushed, float, float, float, float, flush(1 / flush(a)))
COMPUTE(sqrt_flushed, float, float, float, float, flush(sqrtf(flush(a))))
COMPUTE(ex2_flushed, float, float, float, float, flush(exp2f(a)))

COMPUTE(widen_u32, uint64_t, uint32_t, uint32_t, uint32_t, a)
COMPUTE(widen_s32, int64_t, int32_t, int32_t, int32_t, a)
COMPUTE(narrow_64, uint32_t, uint64_t, uint64_t, uint64_t, a)
COMPUTE(extend_u16, uint32_t, uint32_t, uint32_t, uint32_t, (uint16_t)a)
COMPUTE(extend_s16, uint32_t, uint32_t, uint32_t, uint32_t, (int16_t)a)
COMPUTE(extend_u8, uint32_t, uint32_t, uint32_t, uint32_t, (uint8_t)a)
COMPUTE(extend_s8, uint32_t, uint32_t, uint32_t, uint32_t, (uint32_t)(int8_t)a)
COMPUTE(f32_from_u32, float, uint32_t, uint32_t, uint32_t, a)
COMPUTE(f32_from_s32, float, int32_t, int32_t, int32_t, a)
COMPUTE(f32_from_u64, float, uint64_t, uint64_t, uint64_t, a)
COMPUTE(f32_from_s64, float, int64_t, int64_t, int64_t, a)
COMPUTE(f32_from_f64, float, double, double, double, a)
COMPUTE(f64_from_u32, double, uint32_t, uint32_t, uint32_t, a)
COMPUTE(f64_from_s32, double, int32_t, int32_t, int32_t, a)
COMPUTE(f64_from_u64, double, uint64_t, uint64_t, uint64_t, a)
COMPUTE(f64_from_s64, double, int64_t, int64_t, int64_t, a)
COMPUTE(f64_from_f32, double, float, float, float, a)
COMPUTE(s32_from_f32, int32_t, float, float, float, a >= 0x1p31F ? INT32_MAX : a > -0x1p31F ? (int32_t)a : a == a ? INT32_MIN : 0)
COMPUTE(u32_from_f32, uint32_t, float, float, float, a >= 0x1p32F ? UINT32_MAX : a > 0 ? (uint32_t)a : 0)
COMPUTE(floor_f32, float, float, float, float, floorf(a))
COMPUTE(ceil_f32, float, float, float, float, ceilf(a))
COMPUTE(trunc_f32, float, float, float, float, truncf(a))
COMPUTE(rint_f32, float, float, float, float, rintf(a))
COMPUTE(saturate_f32, float, float, float, float, a > 1 ? 1 : a > 0 ? a : 0)
// clang-format on

#define ONLY(type) (1U << (type))
enum {
    // The low bits of these results depend only on the low bits of the sources.
    NARROW_INTEGERS = ONLY(TYPE_PRED) | ONLY(TYPE_B16) | ONLY(TYPE_U16) | ONLY(TYPE_S16) | ONLY(TYPE_B32) |
                      ONLY(TYPE_U32) | ONLY(TYPE_S32),
    WIDE_INTEGERS = ONLY(TYPE_B64) | ONLY(TYPE_U64) | ONLY(TYPE_S64),
    NARROW = NARROW_INTEGERS | ONLY(TYPE_F32),
    WIDE = WIDE_INTEGERS | ONLY(TYPE_F64),
};
enum { PLAIN = MOD_COUNT, COMPARISON };

static const struct choice {
    enum ptx_opcode opcode;
    uint32_t types, source_types;
    unsigned modifier; // the only one, apart from those that ask for the nearest result
    const struct lane_loop *loop;
} choices[] = {
    {OP_MOV, NARROW, 0, PLAIN, &move_32},
    {OP_SELP, NARROW, 0, PLAIN, &select_32},
    {OP_ADD, NARROW_INTEGERS, 0, PLAIN, &add_32},
    {OP_SUB, NARROW_INTEGERS, 0, PLAIN, &sub_32},
    {OP_NEG, NARROW_INTEGERS, 0, PLAIN, &neg_32},
    {OP_AND, NARROW_INTEGERS, 0, PLAIN, &and_32},
    {OP_OR, NARROW_INTEGERS, 0, PLAIN, &or_32},
    {OP_XOR, NARROW_INTEGERS, 0, PLAIN, &xor_32},
    {OP_NOT, NARROW_INTEGERS, 0, PLAIN, &not_32},
    {OP_MUL, NARROW_INTEGERS, 0, MOD_LO, &mul_32},
    {OP_MAD, NARROW_INTEGERS, 0, MOD_LO, &mad_32},
    {OP_SHL, NARROW_INTEGERS, 0, PLAIN, &shl_32},
    {OP_SHR, ONLY(TYPE_U32) | ONLY(TYPE_B32), 0, PLAIN, &shr_u32},
    {OP_SHR, ONLY(TYPE_S32), 0, PLAIN, &shr_s32},
    {OP_MIN, ONLY(TYPE_U32), 0, PLAIN, &least_u32},
    {OP_MAX, ONLY(TYPE_U32), 0, PLAIN, &greatest_u32},
    {OP_MIN, ONLY(TYPE_S32), 0, PLAIN, &least_s32},
    {OP_MAX, ONLY(TYPE_S32), 0, PLAIN, &greatest_s32},
    {OP_DIV, ONLY(TYPE_U32), 0, PLAIN, &div_u32},
    {OP_REM, ONLY(TYPE_U32), 0, PLAIN, &rem_u32},
    {OP_DIV, ONLY(TYPE_S32), 0, PLAIN, &div_s32},
    {OP_REM, ONLY(TYPE_S32), 0, PLAIN, &rem_s32},
    {OP_ABS, ONLY(TYPE_S32), 0, PLAIN, &abs_s32},
    {OP_POPC, ONLY(TYPE_B32), 0, PLAIN, &popc_32},
    {OP_SETP, ONLY(TYPE_U32) | ONLY(TYPE_B32), 0, COMPARISON, &compare_u32},
    {OP_SETP, ONLY(TYPE_S32), 0, COMPARISON, &compare_s32},
    {OP_MOV, WIDE, 0, PLAIN, &move_64},
    {OP_SELP, WIDE, 0, PLAIN, &select_64},
    {OP_ADD, WIDE_INTEGERS, 0, PLAIN, &add_64},
    {OP_SUB, WIDE_INTEGERS, 0, PLAIN, &sub_64},
    {OP_NEG, WIDE_INTEGERS, 0, PLAIN, &neg_64},
    {OP_AND, WIDE_INTEGERS, 0, PLAIN, &and_64},
    {OP_OR, WIDE_INTEGERS, 0, PLAIN, &or_64},
    {OP_XOR, WIDE_INTEGERS, 0, PLAIN, &xor_64},
    {OP_NOT, WIDE_INTEGERS, 0, PLAIN, &not_64},
    {OP_MUL, WIDE_INTEGERS, 0, MOD_LO, &mul_64},
    {OP_MAD, WIDE_INTEGERS, 0, MOD_LO, &mad_64},
    {OP_SHL, WIDE_INTEGERS, 0, PLAIN, &shl_64},
    {OP_SHR, ONLY(TYPE_U64) | ONLY(TYPE_B64), 0, PLAIN, &shr_u64},
    {OP_SHR, ONLY(TYPE_S64), 0, PLAIN, &shr_s64},
    {OP_MIN, ONLY(TYPE_U64), 0, PLAIN, &least_u64},
    {OP_MAX, ONLY(TYPE_U64), 0, PLAIN, &greatest_u64},
    {OP_MIN, ONLY(TYPE_S64), 0, PLAIN, &least_s64},
    {OP_MAX, ONLY(TYPE_S64), 0, PLAIN, &greatest_s64},
    {OP_DIV, ONLY(TYPE_U64), 0, PLAIN, &div_u64},
    {OP_REM, ONLY(TYPE_U64), 0, PLAIN, &rem_u64},
    {OP_DIV, ONLY(TYPE_S64), 0, PLAIN, &div_s64},
    {OP_REM, ONLY(TYPE_S64), 0, PLAIN, &rem_s64},
    {OP_ABS, ONLY(TYPE_S64), 0, PLAIN, &abs_s64},
    {OP_POPC, ONLY(TYPE_B64), 0, PLAIN, &popc_64},
    {OP_SETP, ONLY(TYPE_U64) | ONLY(TYPE_B64), 0, COMPARISON, &compare_u64},
    {OP_SETP, ONLY(TYPE_S64), 0, COMPARISON, &compare_s64},
    {OP_SETP, ONLY(TYPE_U16) | ONLY(TYPE_B16), 0, COMPARISON, &compare_u16},
    {OP_MUL, ONLY(TYPE_U16), 0, MOD_WIDE, &mul_wide_u16},
    {OP_SETP, ONLY(TYPE_S16), 0, COMPARISON, &compare_s16},
    {OP_MUL, ONLY(TYPE_S16), 0, MOD_WIDE, &mul_wide_s16},
    {OP_MUL, ONLY(TYPE_U32), 0, MOD_WIDE, &mul_wide_u32},
    {OP_MAD, ONLY(TYPE_U32), 0, MOD_WIDE, &mad_wide_u32},
    {OP_MUL, ONLY(TYPE_U32), 0, MOD_HI, &mul_high_u32},
    {OP_MUL, ONLY(TYPE_S32), 0, MOD_WIDE, &mul_wide_s32},
    {OP_MAD, ONLY(TYPE_S32), 0, MOD_WIDE, &mad_wide_s32},
    {OP_MUL, ONLY(TYPE_S32), 0, MOD_HI, &mul_high_s32},
    {OP_ADD, ONLY(TYPE_F32), 0, PLAIN, &add_f32},
    {OP_SUB, ONLY(TYPE_F32), 0, PLAIN, &sub_f32},
    {OP_MUL, ONLY(TYPE_F32), 0, PLAIN, &mul_f32},
    {OP_DIV, ONLY(TYPE_F32), 0, PLAIN, &div_f32},
    {OP_FMA, ONLY(TYPE_F32), 0, PLAIN, &fma_f32},
    {OP_RCP, ONLY(TYPE_F32), 0, PLAIN, &rcp_f32},
    {OP_SQRT, ONLY(TYPE_F32), 0, PLAIN, &sqrt_f32},
    {OP_RSQRT, ONLY(TYPE_F32), 0, PLAIN, &rsqrt_f32},
    {OP_NEG, ONLY(TYPE_F32), 0, PLAIN, &neg_f32},
    {OP_ABS, ONLY(TYPE_F32), 0, PLAIN, &abs_f32},
    {OP_MIN, ONLY(TYPE_F32), 0, PLAIN, &least_f32},
    {OP_MAX, ONLY(TYPE_F32), 0, PLAIN, &greatest_f32},
    {OP_MAD, ONLY(TYPE_F32), 0, PLAIN, &fma_f32},
    {OP_SETP, ONLY(TYPE_F32), 0, COMPARISON, &compare_f32},
    {OP_ADD, ONLY(TYPE_F64), 0, PLAIN, &add_f64},
    {OP_SUB, ONLY(TYPE_F64), 0, PLAIN, &sub_f64},
    {OP_MUL, ONLY(TYPE_F64), 0, PLAIN, &mul_f64},
    {OP_DIV, ONLY(TYPE_F64), 0, PLAIN, &div_f64},
    {OP_FMA, ONLY(TYPE_F64), 0, PLAIN, &fma_f64},
    {OP_RCP, ONLY(TYPE_F64), 0, PLAIN, &rcp_f64},
    {OP_SQRT, ONLY(TYPE_F64), 0, PLAIN, &sqrt_f64},
    {OP_NEG, ONLY(TYPE_F64), 0, PLAIN, &neg_f64},
    {OP_ABS, ONLY(TYPE_F64), 0, PLAIN, &abs_f64},
    {OP_MIN, ONLY(TYPE_F64), 0, PLAIN, &least_f64},
    {OP_MAX, ONLY(TYPE_F64), 0, PLAIN, &greatest_f64},
    {OP_MAD, ONLY(TYPE_F64), 0, PLAIN, &fma_f64},
    {OP_SETP, ONLY(TYPE_F64), 0, COMPARISON, &compare_f64},
    {OP_EX2, ONLY(TYPE_F32), 0, PLAIN, &ex2_f32},
    {OP_LG2, ONLY(TYPE_F32), 0, PLAIN, &lg2_f32},
    {OP_SIN, ONLY(TYPE_F32), 0, PLAIN, &sin_f32},
    {OP_COS, ONLY(TYPE_F32), 0, PLAIN, &cos_f32},
    {OP_ADD, ONLY(TYPE_F32), 0, MOD_FTZ, &add_flushed},
    {OP_SUB, ONLY(TYPE_F32), 0, MOD_FTZ, &sub_flushed},
    {OP_MUL, ONLY(TYPE_F32), 0, MOD_FTZ, &mul_flushed},
    {OP_FMA, ONLY(TYPE_F32), 0, MOD_FTZ, &fma_flushed},
    {OP_DIV, ONLY(TYPE_F32), 0, MOD_FTZ, &div_flushed},
    {OP_RCP, ONLY(TYPE_F32), 0, MOD_FTZ, &rcp_flushed},
    {OP_SQRT, ONLY(TYPE_F32), 0, MOD_FTZ, &sqrt_flushed},
    {OP_EX2, ONLY(TYPE_F32), 0, MOD_FTZ, &ex2_flushed},
    {OP_CVT, WIDE_INTEGERS, ONLY(TYPE_U32), PLAIN, &widen_u32},
    {OP_CVT, WIDE_INTEGERS, ONLY(TYPE_S32), PLAIN, &widen_s32},
    {OP_CVT, ONLY(TYPE_U32) | ONLY(TYPE_S32), WIDE_INTEGERS, PLAIN, &narrow_64},
    {OP_CVT, ONLY(TYPE_U32) | ONLY(TYPE_S32), ONLY(TYPE_U32) | ONLY(TYPE_S32), PLAIN, &move_32},
    {OP_CVT, ONLY(TYPE_U32) | ONLY(TYPE_S32), ONLY(TYPE_U16), PLAIN, &extend_u16},
    {OP_CVT, ONLY(TYPE_U16), ONLY(TYPE_U32) | ONLY(TYPE_S32), PLAIN, &extend_u16},
    {OP_CVT, ONLY(TYPE_U32) | ONLY(TYPE_S32), ONLY(TYPE_S16), PLAIN, &extend_s16},
    {OP_CVT, ONLY(TYPE_S16), ONLY(TYPE_U32) | ONLY(TYPE_S32), PLAIN, &extend_s16},
    {OP_CVT, ONLY(TYPE_U32) | ONLY(TYPE_S32), ONLY(TYPE_U8), PLAIN, &extend_u8},
    {OP_CVT, ONLY(TYPE_U32) | ONLY(TYPE_S32), ONLY(TYPE_S8), PLAIN, &extend_s8},
    {OP_CVT, ONLY(TYPE_F32), ONLY(TYPE_U32), PLAIN, &f32_from_u32},
    {OP_CVT, ONLY(TYPE_F32), ONLY(TYPE_S32), PLAIN, &f32_from_s32},
    {OP_CVT, ONLY(TYPE_F32), ONLY(TYPE_U64), PLAIN, &f32_from_u64},
    {OP_CVT, ONLY(TYPE_F32), ONLY(TYPE_S64), PLAIN, &f32_from_s64},
    {OP_CVT, ONLY(TYPE_F32), ONLY(TYPE_F64), PLAIN, &f32_from_f64},
    {OP_CVT, ONLY(TYPE_F64), ONLY(TYPE_U32), PLAIN, &f64_from_u32},
    {OP_CVT, ONLY(TYPE_F64), ONLY(TYPE_S32), PLAIN, &f64_from_s32},
    {OP_CVT, ONLY(TYPE_F64), ONLY(TYPE_U64), PLAIN, &f64_from_u64},
    {OP_CVT, ONLY(TYPE_F64), ONLY(TYPE_S64), PLAIN, &f64_from_s64},
    {OP_CVT, ONLY(TYPE_F64), ONLY(TYPE_F32), PLAIN, &f64_from_f32},
    {OP_CVT, ONLY(TYPE_S32), ONLY(TYPE_F32), MOD_RZI, &s32_from_f32},
    {OP_CVT, ONLY(TYPE_U32), ONLY(TYPE_F32), MOD_RZI, &u32_from_f32},
    {OP_CVT, ONLY(TYPE_F32), ONLY(TYPE_F32), MOD_RMI, &floor_f32},
    {OP_CVT, ONLY(TYPE_F32), ONLY(TYPE_F32), MOD_RPI, &ceil_f32},
    {OP_CVT, ONLY(TYPE_F32), ONLY(TYPE_F32), MOD_RZI, &trunc_f32},
    {OP_CVT, ONLY(TYPE_F32), ONLY(TYPE_F32), MOD_RNI, &rint_f32},
    {OP_CVT, ONLY(TYPE_F32), ONLY(TYPE_F32), MOD_SAT, &saturate_f32},
};

static bool has_only_modifier(const struct ptx_form *form, unsigned modifier)
{
    int others = -ptx_has(form, MOD_RN) - ptx_has(form, MOD_APPROX) - ptx_has(form, MOD_FULL);
    for (size_t i = 0; i < COUNT_OF(form->modifiers); i++)
        others += __builtin_popcountll(form->modifiers[i]);
    if (modifier == PLAIN)
        return others == 0;
    return others == 1 && (modifier == COMPARISON ? scalar_comparison(form) != 0 : ptx_has(form, modifier));
}

static const struct lane_loop *loop_for(const struct ptx_form *form)
{
    if (form->opcode == OP_CVTA)
        return form->spaces[0] != SPACE_SHARED ? &move_64 : ptx_has(form, MOD_TO) ? &to_shared : &to_generic;
    for (const struct choice *choice = choices; choice < choices + COUNT_OF(choices); choice++)
        if (choice->opcode == form->opcode && (choice->types & ONLY(form->types[0])) &&
            (form->types[1] ? choice->source_types & ONLY(form->types[1]) : !choice->source_types) &&
            has_only_modifier(form, choice->modifier))
            return choice->loop;
    return NULL;
}

static bool has_width(slot operand, unsigned bytes)
{
    return (operand & SLOT_WIDE ? 8U : 4U) == bytes;
}

bool FOR_ISA(select_arithmetic)(struct op *op)
{
    const struct lane_loop *loop = loop_for(op->form);
    if (!loop || op->out_count != 1 ||
        op->in_count >
            (op->form->opcode == OP_FMA || op->form->opcode == OP_MAD || op->form->opcode == OP_SELP ? 3
                                                                                                     : 2) ||
        !has_width(op->d, loop->bytes[0]))
        return false;
    for (unsigned i = 0; i < op->in_count; i++)
        if (!has_width(op->in[i], loop->bytes[1 + i]))
            return false;
    op->compute = loop->compute;
    op->detail = scalar_comparison(op->form);
    return true;
}
