// Prints a hash of each operation's results on edge and seeded random operands. arithmetic.txt holds what a real
// GPU printed: nvcc -arch=sm_90 arithmetic.cu && ./a.out >arithmetic.txt
#include <cstdint>
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

typedef unsigned long long u64;
constexpr int COUNT = 4096;
constexpr unsigned ALL = ~0u;

__device__ u64 operand(unsigned index)
{
    const u64 edges[] = {0, 1, 31, 32, 33, 0x3c00bc00, 0x3f000000, 0x3fc00000, 0x7f800000, 0xff800000, 0x7fc00000, 0x00000400,
                         0x7fffffff, 0x80000000, 0xffffffff, 0x4f000000, 0x3ff8000000000000, 0x7ff0000000000000,
                         0xfff8000000000000, 0x43e0000000000000, 0x8000000000000000, ~0ull};
    u64 x = (index + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 31) * 0xbf58476d1ce4e5b9;
    x ^= x >> 29;
    // A third are edges, a third are floats of moderate size in every format, and the rest is noise.
    return x % 3 == 0 ? edges[x / 3 % (sizeof edges / 8)] : x % 3 == 1 ? (x & 0x81ffffff87ff8fff) | 0x4000000040004000 : x;
}

// Which NaN comes out is not compared.
__device__ u64 bits(float x) { return x != x ? 1 : __float_as_uint(x); }
__device__ u64 bits(double x) { return x != x ? 1 : __double_as_longlong(x); }
__device__ u64 bits(half x) { return bits(__half2float(x)); }
__device__ u64 bits(half2 x) { return bits(x.x) * 3 + bits(x.y); }
__device__ u64 bits(nv_bfloat16 x) { return bits(__bfloat162float(x)); }
template <class T> __device__ u64 bits(T x) { return x; }

__device__ unsigned carried(unsigned a, unsigned b, unsigned c)
{
    unsigned low, high;
    asm("add.cc.u32 %0, %2, %3; madc.hi.cc.u32 %1, %2, %4, %3; addc.u32 %1, %1, 0; sub.cc.u32 %0, %0, %4; subc.u32 %1, %1, %0;"
        : "=&r"(low), "=&r"(high) : "r"(a), "r"(b), "r"(c));
    return low * 5 + high;
}

#define ASM(text) [&] { unsigned d; asm(text : "=r"(d) : "r"(a), "r"(b), "r"(c)); return d; }()

#define OPERATIONS(X) \
    X(__mulhi(a, b)) X(__umul64hi(A, B)) X(__mul64hi(A, B)) X(__mul24(a, b)) X(__umul24(a, b)) X(__sad(a, b, c)) \
    X(a / (b | 1)) X((int)a % (int)(b >> 1 | 2)) X((long long)A / (long long)(B >> 9 | 1)) X((short)a * (short)b >> 3) \
    X(__clz(a)) X(__clzll(A)) X(__ffs(a)) X(__popcll(A)) X(__brev(a)) X(__brevll(A)) X(__byte_perm(a, b, c)) \
    X(__funnelshift_l(a, b, c)) X(__funnelshift_rc(a, b, c)) X(__fns(a, b % 32, (int)(c % 9) - 4)) X(__dp4a((int)a, (int)b, (int)c)) \
    X(__dp2a_hi(a, b, c)) X(carried(a, b, c)) X(ASM("prmt.b32 %0, %1, %2, %3;")) X(ASM("lop3.b32 %0, %1, %2, %3, 0xca;")) \
    X(ASM("{.reg .b32 p, n; and.b32 p, %2, 63; and.b32 n, %3, 63; bfe.s32 %0, %1, p, n;}")) \
    X(ASM("{.reg .b32 p; and.b32 p, %3, 63; bfi.b32 %0, %1, %2, p, 9;}")) X(ASM("bfind.s32 %0, %1;")) X(ASM("shr.s32 %0, %1, %2;")) \
    X(ASM("shl.b32 %0, %1, %2;")) X(ASM("bmsk.clamp.b32 %0, %1, %2;")) X(ASM("bmsk.wrap.b32 %0, %1, %2;")) X(ASM("szext.wrap.s32 %0, %1, %2;")) \
    X(ASM("add.sat.s32 %0, %1, %2;")) X(ASM("mad24.hi.s32 %0, %1, %2, %3;")) X(ASM("cvt.sat.s8.s32 %0, %1;")) X(ASM("slct.b32.s32 %0, %1, %2, %3;")) \
    X(__fadd_rn(f, g)) X(__fadd_rz(f, g)) X(__fadd_rd(f, -f)) X(__fmul_ru(f, g)) X(__fmaf_rd(f, g, h)) X(fmaf(f, g, h)) X(f / g) \
    X(__fdiv_rz(f, g)) X(__fsqrt_ru(f)) X(sqrtf(f)) X(__frcp_rd(f)) X(fminf(f, g)) X(fmaxf(f, g)) X(__saturatef(f)) X(copysignf(f, g)) \
    X(floorf(f)) X(rintf(f)) X(roundf(f)) X(fmodf(f, g)) X(f < g) X(!(f >= g)) \
    X(__dadd_ru(F, G)) X(__dmul_rz(F, G)) X(__fma_rd(F, G, H)) X(fma(F, G, H)) X(F / G) X(__ddiv_ru(F, G)) X(__dsqrt_rd(F)) X(fmin(F, G)) X(ceil(F)) \
    X(__float2int_rz(f)) X(__float2int_rn(f)) X(__float2uint_ru(f)) X(__float2uint_rz(f)) X(__float2ll_rd(f)) X(__float2ull_rz(f)) X(__double2int_rz(F)) \
    X(__double2uint_rn(F)) X(__double2ll_rn(F)) X(__double2ull_rz(F)) X(__double2float_rn(F)) X(__double2float_rz(F)) X(__double2float_ru(F)) \
    X(__int2float_rd(a)) X(__uint2float_rn(a)) X(__ll2float_rz(A)) X(__ull2float_rn(A)) X(__ull2double_ru(A)) \
    X(__float2half_rn(f)) X(__float2half_rz(f)) X(__double2half(F)) X(__half2int_rn(p.x)) X(__int2half_rd(a >> 14)) X(__hadd_rn(p.x, q.x)) \
    X(__hmul2_rn(p, q)) X(__hfma2(p, q, p)) X(__hfma_sat(p.x, q.x, q.y)) X(__hmax2(p, q)) X(__hlt2(p, q)) X(__hneg(p.y)) X(__floats2half2_rn(f, g)) \
    X(__float2bfloat16_rn(f)) X(__float2bfloat16_rz(f)) X(__hfma(r, s, r)) X(__hmin(r, s)) \
    X(__shfl_sync(ALL, a, b, 8)) X(__shfl_up_sync(ALL, a, b % 32, 16)) X(__shfl_down_sync(ALL, A, b % 32, 4)) X(__shfl_xor_sync(ALL, a, 5)) \
    X(__ballot_sync(ALL, a & 1)) X(__all_sync(ALL, a % 64 != 9)) X(__uni_sync(ALL, a % 64 == 9)) X(__match_any_sync(ALL, a % 4)) \
    X(__reduce_add_sync(ALL, a)) X(__reduce_min_sync(0xffu << (threadIdx.x & 24), (int)a)) X(__syncthreads_count(a & 1))

#define NAME(expression) #expression,
static const char *const names[] = {OPERATIONS(NAME)};
constexpr int OPERATION_COUNT = sizeof names / sizeof *names;
__device__ u64 hashes[OPERATION_COUNT];

__global__ void compute()
{
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    u64 A = operand(3 * index), B = operand(3 * index + 1), C = operand(3 * index + 2), *hash = hashes;
    unsigned a = A, b = B, c = C;
    float f = __uint_as_float(a), g = __uint_as_float(b), h = __uint_as_float(c);
    double F = __longlong_as_double(A), G = __longlong_as_double(B), H = __longlong_as_double(C);
    half2 p(__ushort_as_half(a), __ushort_as_half(a >> 16)), q(__ushort_as_half(b), __ushort_as_half(b >> 16));
    nv_bfloat16 r = __ushort_as_bfloat16(a >> 16), s = __ushort_as_bfloat16(b >> 16);
#define ADD(expression) { u64 x = bits(expression); atomicAdd(hash++, (x ^ x >> 32) * (2 * index + 1)); }
    OPERATIONS(ADD)
}

int main()
{
    u64 results[OPERATION_COUNT];
    compute<<<COUNT / 128, 128>>>();
    if (cudaMemcpyFromSymbol(results, hashes, sizeof results))
        return 1;
    for (int i = 0; i < OPERATION_COUNT; i++)
        printf("%016llx %s\n", results[i], names[i]);
}
