// What CUDA gives device code, for a host compiler. It is put in front of each generated kernel.

#include <math.h>
#include <string.h>

#pragma GCC visibility push(default)
extern "C" {
extern struct Dimension { unsigned x; } threadIdx, blockIdx, gridDim;
void __syncthreads();
unsigned __shfl_xor_sync(unsigned mask, unsigned value, int bit);
double erfinv(double);
// The instructions that the kernels spell in PTX.
float cvt_f32_f16(unsigned short);
unsigned short cvt_rn_f16_f32(float);
}
#pragma GCC visibility pop

#define __global__ __attribute__((visibility("default")))
#define __launch_bounds__(threads)
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
// One block runs at a time, and one of its threads.
#define __shared__ static
#define __cvta_global_to_generic(address) (void*)(address)
#define __popcll __builtin_popcountll
#define __umul64hi(a, b) (unsigned long long)((unsigned __int128)(unsigned long long)(a) * (b) >> 64)

template <class T> void atomicAdd(T* target, T value) { *target += value; }

template <class T> void sine_and_cosine(T half_turns, T* sine, T* cosine) {
    *sine = sinl(M_PIl * half_turns), *cosine = cosl(M_PIl * half_turns);
}
#define sincospi sine_and_cosine<double>
#define sincospif sine_and_cosine<float>
