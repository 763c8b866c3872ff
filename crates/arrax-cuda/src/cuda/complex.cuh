// Complex numbers, by the same formulas as on the CPU and with the special values of C99's Annex G.
// All but addition and multiplication is done in double precision.

template <class T> INLINE Complex<T> operator-(Complex<T> z) { return {-z.re, -z.im}; }
template <class T> INLINE Complex<T> operator+(Complex<T> a, Complex<T> b) { return {a.re + b.re, a.im + b.im}; }
template <class T> INLINE Complex<T> operator-(Complex<T> a, Complex<T> b) { return {a.re - b.re, a.im - b.im}; }
template <class T> INLINE Complex<T> operator*(Complex<T> z, T x) { return {z.re * x, z.im * x}; }
template <class T> INLINE Complex<T> operator/(Complex<T> z, T x) { return {z.re / x, z.im / x}; }
template <class T> INLINE bool operator==(Complex<T> a, Complex<T> b) { return a.re == b.re && a.im == b.im; }
template <class T> INLINE bool operator!=(Complex<T> a, Complex<T> b) { return !(a == b); }
template <class T> INLINE bool operator<=(Complex<T> a, Complex<T> b) { return a < b || a == b; }

template <class T> INLINE Complex<T> operator*(Complex<T> a, Complex<T> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// By real and then imaginary part; false if any part is NaN.
template <class T> INLINE bool operator<(Complex<T> a, Complex<T> b) {
    return (a.re < b.re && !has_nan(a.im) && !has_nan(b.im)) || (a.re == b.re && a.im < b.im);
}

namespace complex {

// The real exponential of anything smaller is finite.
constexpr f64 SAFE_EXPONENT = 709;
// Squares of sizes between this and its reciprocal stay normal.
constexpr f64 VAST = 1e150;

INLINE bool is_zero(c128 z) { return z.re == 0 && z.im == 0; }
INLINE f64 signum(f64 x) { return x != x ? x : copysign(1.0, x); }
INLINE f64 norm(c128 z) { return hypot(z.re, z.im); }
INLINE f64 larger_part(c128 z) { return fmax(fabs(z.re), fabs(z.im)); }
INLINE f64 both_parts(c128 z) { return fabs(z.re) + fabs(z.im); }
INLINE c128 cis(f64 angle) { return {cos(angle), sin(angle)}; }
INLINE c128 times_i(c128 z) { return {-z.im, z.re}; }
INLINE c128 over_i(c128 z) { return {z.im, -z.re}; }

// A power of two whose square brings `|z|` away from overflow and the subnormals.
INLINE f64 safe_scale(c128 z) { return larger_part(z) >= 1e300 ? 0.5 : larger_part(z) < 1e-300 ? 134217728.0 : 1.0; }

// `z * e^x * factor`, where `e^x` alone may overflow.
INLINE c128 times_exp(c128 z, f64 x, f64 factor) {
    if (x < SAFE_EXPONENT) return z * (exp(x) * factor);
    f64 root = exp(x / 4);
    return z * root * root * root * (root * factor);
}

// Smith's method, which never squares the divisor.
OUTLINE c128 divide(c128 a, c128 b) {
    if (isinf(fmax(both_parts(a), both_parts(b))) && both_parts(b) > 1) a = a / 2.0, b = b / 2.0;
    if (is_zero(b)) return a / 0.0;
    if (fabs(b.re) >= fabs(b.im)) {
        f64 ratio = b.im / b.re;
        return c128{a.re + a.im * ratio, a.im - a.re * ratio} / (b.re + b.im * ratio);
    }
    f64 ratio = b.re / b.im;
    return c128{a.re * ratio + a.im, a.im * ratio - a.re} / (b.im + b.re * ratio);
}

OUTLINE c128 Sign(c128 z) {
    if (isinf(z.re) && isinf(z.im)) return {not_a_number(), not_a_number()};
    if (isinf(z.re)) return {signum(z.re), 0};
    if (isinf(z.im)) return {0, signum(z.im)};
    if (is_zero(z)) return {0, 0};
    c128 scaled = z / larger_part(z);
    return scaled / norm(scaled);
}

OUTLINE c128 Sqrt(c128 z) {
    if (isinf(z.im)) return {infinity(), z.im};
    if (is_zero(z)) return {0, z.im};
    f64 scale = safe_scale(z);
    c128 scaled = z * (scale * scale);
    f64 large = sqrt((fabs(scaled.re) + norm(scaled)) / 2) / scale, small = fabs(z.im) / (2 * large);
    return z.re < 0 ? c128{small, copysign(large, z.im)} : c128{large, copysign(small, z.im)};
}

OUTLINE c128 Exp(c128 z) {
    if (z.im == 0) return {exp(z.re), z.im};
    if (isinf(z.re) && !isfinite(z.im)) return z.re < 0 ? c128{0, copysign(0.0, z.im)} : c128{z.re, not_a_number()};
    return times_exp(cis(z.im), z.re, 1);
}

OUTLINE c128 Exp2(c128 z) { return fabs(z.re) < 1023 ? cis(z.im * LN_2) * exp2(z.re) : Exp(z * LN_2); }

OUTLINE c128 Expm1(c128 z) {
    if (!(fabs(z.re) < 1)) return Exp(z) - c128{1, 0};
    f64 half = sin(z.im / 2);
    return {expm1(z.re) * cos(z.im) - 2 * (half * half) + 0.0, exp(z.re) * sin(z.im)};
}

OUTLINE f64 log_norm(c128 z) {
    f64 scale = safe_scale(z), size = norm(z * (scale * scale));
    if (size >= 0.7 && size < 1.5) {
        f64 large = larger_part(z), small = fmin(fabs(z.re), fabs(z.im));
        return log1p((large - 1) * (large + 1) + small * small) / 2;
    }
    return log(size) - 2 * log(scale);
}

OUTLINE c128 Log(c128 z) { return {log_norm(z), atan2(z.im, z.re)}; }
INLINE c128 Log2(c128 z) { return Log(z) * LOG2_E; }
INLINE c128 Log10(c128 z) { return Log(z) * 0.4342944819032518; }

OUTLINE c128 Log1p(c128 z) {
    if (!(both_parts(z) < 0.5)) return Log({z.re + 1, z.im});
    return {log1p(z.re * (2 + z.re) + z.im * z.im) / 2, atan2(z.im, z.re + 1)};
}

OUTLINE c128 Sinh(c128 z) {
    f64 x = z.re, y = z.im;
    if (y == 0) return {sinh(x), y};
    if (!isfinite(y) && (x == 0 || isinf(x))) return {x, not_a_number()};
    if (fabs(x) < SAFE_EXPONENT) return {sinh(x) * cos(y), cosh(x) * sin(y)};
    return times_exp({signum(x) * cos(y), sin(y)}, fabs(x), 0.5);
}

OUTLINE c128 Cosh(c128 z) {
    f64 x = z.re, y = z.im;
    if (y == 0) return {cosh(x), x != x ? y : y * signum(x)};
    if (!isfinite(y) && x == 0) return {not_a_number(), 0};
    if (!isfinite(y) && isinf(x)) return {infinity(), not_a_number()};
    if (fabs(x) < SAFE_EXPONENT) return {cosh(x) * cos(y), sinh(x) * sin(y)};
    return times_exp({cos(y), signum(x) * sin(y)}, fabs(x), 0.5);
}

OUTLINE c128 Tanh(c128 z) {
    f64 x = z.re, y = z.im;
    if (y == 0) return {tanh(x), y};
    if (isinf(x)) return {signum(x), copysign(0.0, y)};
    if (!isfinite(y)) return {x == 0 ? x : not_a_number(), not_a_number()};
    if (fabs(x) > 22) return {signum(x), 4 * sin(y) * cos(y) * exp(-2 * fabs(x))};
    f64 t = tan(y), s = sinh(x), stretched = (1 + t * t) * s;
    return c128{stretched * sqrt(1 + s * s), t} / (1 + stretched * s);
}

// The real parts of `asin(z)` and `acos(z)`, and the imaginary part of the first, after Kahan.
struct Arcs { f64 sine, cosine, height; };

OUTLINE Arcs arcs(c128 z) {
    f64 x = z.re, y = z.im;
    if (larger_part(z) > VAST) return {atan2(x, fabs(y)), atan2(fabs(y), x), copysign(log_norm(z) + LN_2, y)};
    if (x == 0) return {x, PI / 2, asinh(y)};
    c128 below = Sqrt({1 - x, -y}), above = Sqrt({1 + x, y});
    f64 height = asinh((c128{below.re, -below.im} * above).im);
    return {atan2(x, (below * above).re), 2 * atan2(below.re, above.re), height};
}

OUTLINE c128 Atanh(c128 z) {
    f64 x = fabs(z.re), y = z.im;
    if (x == 0) return {z.re, atan(y)};
    if (larger_part(z) > VAST) {
        f64 size = norm(z / 2.0), re = isinf(size) ? 0 : x / 4 / size / size;
        return {copysign(re, z.re), re != re || y != y ? not_a_number() : copysign(PI / 2, y)};
    }
    bool is_at_pole = x == 1 && fabs(y) < 1 / VAST;
    f64 re = is_at_pole ? (LN_2 - log(fabs(y))) / 2 : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    return {copysign(re, z.re), atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

INLINE c128 Asin(c128 z) { Arcs parts = arcs(z); return {parts.sine, parts.height}; }
INLINE c128 Acos(c128 z) { Arcs parts = arcs(z); return {parts.cosine, -parts.height}; }
INLINE c128 Acosh(c128 z) { Arcs parts = arcs(z); return {fabs(parts.height), copysign(parts.cosine, z.im)}; }
INLINE c128 Sin(c128 z) { return over_i(Sinh(times_i(z))); }
INLINE c128 Cos(c128 z) { return Cosh(times_i(z)); }
INLINE c128 Tan(c128 z) { return over_i(Tanh(times_i(z))); }
INLINE c128 Atan(c128 z) { return over_i(Atanh(times_i(z))); }
INLINE c128 Asinh(c128 z) { return over_i(Asin(times_i(z))); }

// Small integer exponents multiply, so that exact results stay exact.
OUTLINE c128 power(c128 base, c128 exponent) {
    if (is_zero(exponent)) return {1, 0};
    if (is_zero(base)) return exponent.re > 0 ? c128{0, 0} : c128{not_a_number(), not_a_number()};
    if (exponent.im != 0 || !(fabs(exponent.re) < 100) || exponent.re != trunc(exponent.re)) {
        return Exp(exponent * Log(base));
    }
    u32 count = u32(fabs(exponent.re));
    for (; count % 2 == 0; count /= 2) base = base * base;
    c128 product = base;
    while (count /= 2) {
        base = base * base;
        if (count % 2) product = product * base;
    }
    return exponent.re < 0 ? divide({1, 0}, product) : product;
}

}  // namespace complex

template <class T> INLINE Complex<T> operator/(Complex<T> a, Complex<T> b) {
    return cast<Complex<T>>(complex::divide(cast<c128>(a), cast<c128>(b)));
}
