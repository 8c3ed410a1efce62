// `cvt`, for one lane. A long double holds every integer and float exactly.
#include "cpu/scalar.h"

#include <fenv.h>
#include <math.h>

static long double decode(uint64_t bits, enum ptx_type type, const struct ptx_form *form)
{
    if (ptx_type_class(type) == CLASS_FLOAT)
        return float_decode(bits, type, ptx_has(form, MOD_FTZ) && type == TYPE_F32);
    bits = extend(bits, type);
    return ptx_type_class(type) == CLASS_SIGNED ? (long double)(int64_t)bits : (long double)bits;
}

static long double round_to_integer(long double value, const struct ptx_form *form)
{
    switch (float_rounding(form)) {
    case FE_TOWARDZERO:
        return truncl(value);
    case FE_DOWNWARD:
        return floorl(value);
    case FE_UPWARD:
        return ceill(value);
    default:
        return rintl(value);
    }
}

static uint64_t clamp_to(long double value, enum ptx_type type)
{
    bool is_signed = ptx_type_class(type) == CLASS_SIGNED;
    uint64_t greatest = UINT64_MAX >> (64 - 8 * ptx_type_bytes(type) + is_signed);
    if (value >= greatest)
        return greatest;
    if (!is_signed)
        return value > 0 ? (uint64_t)value : 0;
    return value < -(long double)greatest ? ~greatest : (uint64_t)(int64_t)value;
}

bool scalar_convert(const struct ptx_form *form, struct scalar *scalar)
{
    enum ptx_type to = form->types[0], from = form->types[1];
    if (!to || !from || form->types[2] || to == TYPE_B128 || from == TYPE_F16X2 || from == TYPE_BF16X2)
        return false;
    long double value = decode(scalar->in[0], from, form);
    if (ptx_has(form, MOD_RNI) || ptx_has(form, MOD_RZI) || ptx_has(form, MOD_RMI) || ptx_has(form, MOD_RPI))
        value = round_to_integer(value, form);

    if (to == TYPE_F16X2 || to == TYPE_BF16X2)
        scalar->out[0] =
            float_encode(value, to, form) << 16 | float_encode(decode(scalar->in[1], from, form), to, form);
    else if (ptx_type_class(to) == CLASS_FLOAT)
        scalar->out[0] = float_encode(value, to, form);
    else if (isnan(value))
        scalar->out[0] = from == TYPE_F64 || ptx_type_bytes(to) == 8
                             ? extend(1ULL << (8 * ptx_type_bytes(to) - 1), to)
                             : 0;
    else if (ptx_type_class(from) == CLASS_FLOAT || ptx_has(form, MOD_SAT))
        scalar->out[0] = clamp_to(value, to);
    else
        scalar->out[0] = extend(extend(scalar->in[0], from), to);
    return true;
}
