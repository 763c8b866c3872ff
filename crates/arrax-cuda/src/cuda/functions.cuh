// One row for each scalar function of the vocabulary, under its name there.

// Integers as unsigned ones, whose overflow is defined.
template <class T> INLINE auto wrapping(T x) {
    if constexpr (is_integer<T>) return Unsigned<T>(x);
    else return x;
}

template <class T> INLINE bool is_negative(T x) {
    if constexpr (is_signed<T> || is_float<T>) return x < 0;
    else return false;
}

template <class T> INLINE auto magnitude(T x) {
    if constexpr (is_complex<T>) return hypot(x.re, x.im);
    else if constexpr (is_float<T>) return fabs(x);
    else return is_negative(x) ? -wrapping(x) : wrapping(x);
}

template <class T> INLINE T sign(T x) {
    if constexpr (is_float<T>) return fabs(x) > 0 ? copysign(T(1), x) : fabs(x);
    else return is_negative(x) ? T(-1) : T(x != 0);
}

template <class T> INLINE bool has_infinity(T x) {
    if constexpr (is_complex<T>) return isinf(x.re) || isinf(x.im);
    else return isinf(x);
}

// The remainder with the dividend's sign. Dividing the least integer by -1 would overflow.
template <class T> INLINE T truncated_rest(T a, T b) {
    if constexpr (is_float<T>) return fmod(a, b);
    else return b == 0 || (is_signed<T> && b == T(-1)) ? T(0) : T(a % b);
}

template <class T> INLINE bool rounded_up(T rest, T b) { return rest != 0 && is_negative(rest) != is_negative(b); }

template <class T> INLINE T floored_rest(T a, T b) {
    T rest = truncated_rest(a, b);
    if constexpr (is_float<T>) {
        if (rest == 0) return copysign(rest, b);
    }
    return rounded_up(rest, b) ? T(rest + b) : rest;
}

template <class T> INLINE T floored_quotient(T a, T b) {
    T rest = truncated_rest(a, b);
    if constexpr (is_float<T>) {
        if (b == 0) return a / b;
        T quotient = (a - rest) / b - T(rounded_up(rest, b)), below = floor(quotient);
        // The division can miss the integer by a rounding error.
        return quotient == 0 ? copysign(quotient, a / b) : quotient - below > T(0.5) ? below + 1 : below;
    } else {
        return b == 0 ? T(0) : is_signed<T> && b == T(-1) ? T(-wrapping(a)) : T(a / b - rounded_up(rest, b));
    }
}

template <class T> INLINE T power(T base, T exponent) {
    if constexpr (is_complex<T>) {
        return cast<T>(complex::power(cast<c128>(base), cast<c128>(exponent)));
    } else if constexpr (is_float<T>) {
        // CUDA's `powf` is off by up to 4 units, even where the result is a small integer.
        return exponent == 2 ? base * base : T(pow(f64(base), f64(exponent)));
    } else {
        Unsigned<T> result = !is_negative(exponent), factor = base;
        for (Unsigned<T> rest = result ? exponent : 0; rest; rest >>= 1, factor *= factor) {
            if (rest & 1) result *= factor;
        }
        return T(result);
    }
}

template <class T> INLINE bool is_past_width(T count) { return Unsigned<T>(count) >= 8 * sizeof(T); }

template <class U> INLINE U euclid(U a, U b) {
    while (b) {
        U rest = a % b;
        a = b, b = rest;
    }
    return a;
}

template <class U> INLINE U least_multiple(U a, U b) { return a ? a / euclid(a, b) * b : 0; }

template <class T> INLINE T sigmoid(T x) {
    T small = exp(-fabs(x));
    return (x > 0 ? T(1) : small) / (1 + small);
}

template <class T> struct Parts { T mantissa; int exponent; };

template <class T> INLINE Parts<T> parts_of(T x) {
    Parts<T> parts = {x, 0};
    if (isfinite(x)) parts.mantissa = frexp(x, &parts.exponent);
    return parts;
}

namespace op {

#define UNARY(Name, ...) struct Name { template <class T> static INLINE auto of(T x) { return __VA_ARGS__; } };
#define BINARY(Name, ...) struct Name { template <class T> static INLINE auto of(T a, T b) { return __VA_ARGS__; } };
// A function whose complex form has the same name in complex.cuh.
#define ELEMENTARY(Name, ...)                                                                  \
    struct Name {                                                                              \
        template <class T> static INLINE T of(T x) {                                           \
            if constexpr (is_complex<T>) return cast<T>(complex::Name(cast<c128>(x)));         \
            else return __VA_ARGS__;                                                           \
        }                                                                                      \
    };

UNARY(Negative, T(-wrapping(x)))
UNARY(Abs, RealPart<T>(magnitude(x)))
ELEMENTARY(Sign, sign(x))
ELEMENTARY(Sqrt, sqrt(x))
UNARY(Cbrt, cbrt(x))
ELEMENTARY(Exp, exp(x))
ELEMENTARY(Exp2, exp2(x))
ELEMENTARY(Expm1, expm1(x))
ELEMENTARY(Log, log(x))
ELEMENTARY(Log2, log2(x))
ELEMENTARY(Log10, log10(x))
ELEMENTARY(Log1p, log1p(x))
ELEMENTARY(Sin, sin(x))
ELEMENTARY(Cos, cos(x))
ELEMENTARY(Tan, tan(x))
ELEMENTARY(Asin, asin(x))
ELEMENTARY(Acos, acos(x))
ELEMENTARY(Atan, atan(x))
ELEMENTARY(Sinh, sinh(x))
ELEMENTARY(Cosh, cosh(x))
ELEMENTARY(Tanh, tanh(x))
ELEMENTARY(Asinh, asinh(x))
ELEMENTARY(Acosh, acosh(x))
ELEMENTARY(Atanh, atanh(x))
UNARY(Sigmoid, sigmoid(x))
UNARY(Relu, x <= 0 ? T(0) : x)
UNARY(Erf, erf(x))
UNARY(Erfc, erfc(x))
UNARY(ErfInv, T(erfinv(f64(x))))
UNARY(Gamma, T(tgamma(f64(x))))
UNARY(LogGamma, T(lgamma(f64(x))))
UNARY(Floor, floor(x))
UNARY(Ceil, ceil(x))
UNARY(Trunc, trunc(x))
UNARY(Rint, rint(x))
UNARY(Not, T(x ^ T(-1)))
UNARY(CountOnes, u8(__popcll(magnitude(x))))
UNARY(IsNan, has_nan(x))
UNARY(IsInf, has_infinity(x))
UNARY(IsFinite, !has_nan(x) && !has_infinity(x))
UNARY(SignBit, bool(bit_cast<Unsigned<T>>(x) >> (8 * sizeof(T) - 1)))
UNARY(Mantissa, parts_of(x).mantissa)
UNARY(Exponent, parts_of(x).exponent)
UNARY(Conjugate, T{x.re, -x.im})
UNARY(Real, x.re)
UNARY(Imag, x.im)

BINARY(Add, T(wrapping(a) + wrapping(b)))
BINARY(Subtract, T(wrapping(a) - wrapping(b)))
BINARY(Multiply, T(wrapping(a) * wrapping(b)))
BINARY(Divide, a / b)
BINARY(FloorDivide, floored_quotient(a, b))
BINARY(Remainder, floored_rest(a, b))
BINARY(Fmod, truncated_rest(a, b))
BINARY(Power, power(a, b))
BINARY(Maximum, b < a || has_nan(a) ? a : b)
BINARY(Minimum, a < b || has_nan(a) ? a : b)
BINARY(Fmax, b < a || has_nan(b) ? a : b)
BINARY(Fmin, a < b || has_nan(b) ? a : b)
BINARY(Atan2, atan2(a, b))
BINARY(Hypot, hypot(a, b))
BINARY(LogAddExp, a == b ? a + T(LN_2) : fmax(a, b) + log1p(exp(-fabs(a - b))))
BINARY(LogAddExp2, a == b ? a + 1 : fmax(a, b) + log1p(exp2(-fabs(a - b))) * T(LOG2_E))
BINARY(CopySign, copysign(a, b))
BINARY(NextAfter, nextafter(a, b))
BINARY(Ldexp, T(ldexp(f64(a), int(fmin(fmax(b, T(-9999)), T(9999))))))
BINARY(Polygamma, T(special::polygamma(a, b)))
BINARY(BesselI, T(special::bessel_i(a, b)))
BINARY(And, T(a & b))
BINARY(Or, T(a | b))
BINARY(Xor, T(a ^ b))
BINARY(ShiftLeft, is_past_width(b) ? T(0) : T(wrapping(a) << b))
BINARY(ShiftRight, is_past_width(b) ? T(-int(is_negative(a))) : T(a >> b))
BINARY(Gcd, T(euclid(magnitude(a), magnitude(b))))
BINARY(Lcm, T(least_multiple(magnitude(a), magnitude(b))))
BINARY(Equal, a == b)
BINARY(NotEqual, a != b)
BINARY(Less, a < b)
BINARY(LessEqual, a <= b)
BINARY(Complex, ::Complex<T>{a, b})

}  // namespace op
