// The dtypes, their conversions, and access to memory.

#define INLINE __forceinline__
#define OUTLINE inline __noinline__
#define UNROLL _Pragma("unroll")

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;
struct f16 { u16 bits; };
struct bf16 { u16 bits; };
template <class T> struct alignas(2 * sizeof(T)) Complex { T re, im; };
using c64 = Complex<f32>;
using c128 = Complex<f64>;

template <class A, class B> struct Same { static constexpr bool value = false; };
template <class A> struct Same<A, A> { static constexpr bool value = true; };
template <bool, class A, class B> struct Choice { using Type = A; };
template <class A, class B> struct Choice<false, A, B> { using Type = B; };
template <bool is_first, class A, class B> using Either = typename Choice<is_first, A, B>::Type;

template <class T, class... Ts> constexpr bool is = (Same<T, Ts>::value || ...);
template <class T> constexpr bool is_signed = is<T, i8, i16, i32, i64>;
template <class T> constexpr bool is_integer = is_signed<T> || is<T, u8, u16, u32, u64>;
template <class T> constexpr bool is_half = is<T, f16, bf16>;
template <class T> constexpr bool is_float = is<T, f32, f64>;
template <class T> constexpr bool is_complex = is<T, c64, c128>;

// What arithmetic on `T` is done in.
template <class T> using Computed = Either<is_half<T>, f32, T>;
template <class T> using RealPart = Either<is<T, c64>, f32, Either<is<T, c128>, f64, T>>;
template <class T> using Unsigned = Either<(sizeof(T) > 4), u64, u32>;
// In memory a boolean is any byte, which C++'s is not.
template <class T> using Stored = Either<is<T, bool>, u8, T>;

// The value at the start of some bytes.
template <class To> INLINE To from_bytes(const void* bytes) {
    To value;
    memcpy(&value, bytes, sizeof(To));
    return value;
}

template <class To, class From> INLINE To bit_cast(From x) { return from_bytes<To>(&x); }
template <class T> INLINE T least(T a, T b) { return b < a ? b : a; }
template <class T> INLINE T greatest(T a, T b) { return a < b ? b : a; }

INLINE f64 infinity() { return bit_cast<f64>(0x7ffull << 52); }
INLINE f64 not_a_number() { return bit_cast<f64>(0xfffull << 51); }
constexpr f64 PI = 3.141592653589793, LN_2 = 0.6931471805599453, LOG2_E = 1.4426950408889634;

template <class T> INLINE bool has_nan(T x) {
    if constexpr (is_complex<T>) return x.re != x.re || x.im != x.im;
    else if constexpr (is_float<T>) return x != x;
    else return false;
}

INLINE f32 widen(f16 x) {
    u16 bits = x.bits;
    f32 value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

INLINE f32 widen(bf16 x) { return bit_cast<f32>(u32(x.bits) << 16); }

INLINE f16 to_f16(f32 x) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return {bits};
}

INLINE bf16 to_bf16(f32 x) {
    u32 bits = bit_cast<u32>(x);
    return {u16((x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
}

// Keeps a trace of what it drops, so that rounding again to 16 bits is as good as rounding once.
INLINE f32 round_to_odd(f64 x) {
    f32 nearest = f32(x);
    f64 kept = fabs(f64(nearest)), size = fabs(x);
    return bit_cast<f32>((bit_cast<u32>(nearest) - (kept > size)) | (kept != size));
}

// As on x86-64, what does not fit gives the least integer.
template <class To, class From> INLINE To truncated(From x) {
    constexpr From TOP = From(9223372036854775808.0);
    if constexpr (sizeof(To) < 4 || is<To, i32>) {
        return To(fabs(x) < From(2147483648.0) ? u32(i32(x)) : 1u << 31);
    } else {
        if (is<To, u64> && x >= TOP) return To(x < 2 * TOP ? u64(x) : 0);
        return To(fabs(x) < TOP ? u64(i64(x)) : 1ull << 63);
    }
}

template <class To, class From> INLINE To cast(From x) {
    if constexpr (is<To, From>) return x;
    else if constexpr (is_half<From>) return cast<To>(widen(x));
    else if constexpr (is_complex<From> && is<To, bool>) return x.re != 0 || x.im != 0;
    else if constexpr (is_complex<From> && is_complex<To>) return {RealPart<To>(x.re), RealPart<To>(x.im)};
    else if constexpr (is_complex<From>) return cast<To>(x.re);
    else if constexpr (is_complex<To>) return {RealPart<To>(x), 0};
    else if constexpr (is_half<To> && sizeof(From) >= 4 && !is<From, f32>) return cast<To>(round_to_odd(f64(x)));
    else if constexpr (is<To, f16>) return to_f16(f32(x));
    else if constexpr (is<To, bf16>) return to_bf16(f32(x));
    else if constexpr (is_float<From> && is_integer<To>) return truncated<To>(x);
    else return To(x);
}

template <class T> INLINE T* pointer(i64 address) { return static_cast<T*>(__cvta_global_to_generic(address)); }
template <class T> INLINE T load(i64 address) { return T(*pointer<Stored<T>>(address)); }
template <class T> INLINE void store(i64 address, T value) { *pointer<T>(address) = value; }

// Neighbouring elements, which one instruction moves.
template <class T, int V> struct alignas(sizeof(T) * V < 16 ? sizeof(T) * V : 16) Pack { T item[V]; };

// Writes a few bytes that came along with the launch.
struct Poke {
    i64 address, count;
    u8 bytes[256];

    INLINE void run() const {
        if (threadIdx.x < count) store(address + threadIdx.x, bytes[threadIdx.x]);
    }
};
