/* Kernels hold integers of up to 32 bits in 32 bits, and pass every such value that arithmetic made
 * through one of these. Each hides its operand from the optimiser, which in CUDA 13.0 gets min(-x, y) wrong:
 * NVVM loses the sign extension of an Int8, and for sm_90 ptxas loses the negation when it
 * merges two such steps. One more instruction costs nothing in a kernel that waits on memory. */

#define CUMO_DEFINE_WRAP(token, conversion)                                        \
    __device__ inline cumo_int32 settle_##token(const Parameters &p, cumo_int32 x) \
    {                                                                              \
        cumo_int32 wrapped;                                                        \
        asm("cvt." conversion " %0, %1;" : "=r"(wrapped) : "r"(x));                \
        return wrapped;                                                            \
    }

CUMO_DEFINE_WRAP(int8, "s32.s8")
CUMO_DEFINE_WRAP(int16, "s32.s16")
CUMO_DEFINE_WRAP(uint8, "u32.u8")
CUMO_DEFINE_WRAP(uint16, "u32.u16")

__device__ inline cumo_int32
settle_int32(const Parameters &p, cumo_int32 x)
{
    return x | cumo_int32(p.header.zero);
}

__device__ inline cumo_uint32
settle_uint32(const Parameters &p, cumo_uint32 x)
{
    return x | cumo_uint32(p.header.zero);
}
