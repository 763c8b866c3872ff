// The polygamma and Bessel functions, by the same series as on the CPU.

namespace special {

// From here on the asymptotic series of the digamma function is exact to rounding.
constexpr f64 ASYMPTOTIC = 10;

INLINE bool is_order(f64 n) { return n >= 0 && n <= 170 && n == trunc(n); }

// B₂, B₄ and so on.
INLINE f64 bernoulli(int k) {
    const f64 numbers[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42,     -1.0 / 30, 5.0 / 66, -691.0 / 2730,
                           7.0 / 6, -3617.0 / 510, 43867.0 / 798};
    return numbers[k];
}

// From 1 to 2, with the root as a factor so that the relative error is small there too.
INLINE f64 digamma_near_root(f64 x) {
    const f64 coefficients[] = {
        1.414380859739958,       0.32051536505314504,   -0.06493160890418556,   0.018875832747765588,
        -0.006343606950425269,   0.0022948511151295926, -0.0008656448959268865, 0.0003349195573587477,
        -0.00013167684890969732, 5.231655216489806e-5,  -2.093482109757602e-5,  8.40160606053195e-6,
        -3.362461972902033e-6,   1.3987293854687678e-6, -6.388838563896367e-7,  2.1067341167332963e-7};
    f64 offset = x - 1.4616321449683622 - 9.549995429965697e-17, sum = 0;
    UNROLL for (int k = 15; k >= 0; k--) sum = sum * offset + coefficients[k];
    return offset * sum / x;
}

OUTLINE f64 digamma_of_positive(f64 x) {
    if (x < 1) return digamma_near_root(x + 1) - 1 / x;
    if (x < ASYMPTOTIC) {
        f64 start = x - trunc(x) + 1, sum = digamma_near_root(start);
        for (int k = 0; k < int(x) - 1; k++) sum += 1 / (start + k);
        return sum;
    }
    f64 sum = 0;
    UNROLL for (int k = 8; k >= 0; k--) sum = (sum + bernoulli(k) / (2 * k + 2)) / (x * x);
    return log(x) - 0.5 / x - sum;
}

// Hurwitz's function: some terms one by one, and the rest by the Euler-Maclaurin formula.
OUTLINE f64 zeta_of_positive(f64 s, f64 x) {
    f64 sum = 0;
    for (; x < ASYMPTOTIC + s; x += 1) sum += pow(x, -s);
    f64 series = 1 / (s - 1) + 0.5 / x, factor = 0.5 * s / (x * x);
    UNROLL for (int term = 0; term < 9; term++) {
        f64 k = 2 * term + 2;
        series += bernoulli(term) * factor;
        factor *= (s + k - 1) * (s + k) / ((k + 1) * (k + 2) * x * x);
    }
    return sum + series * pow(x, 1 - s);
}

OUTLINE f64 polygamma(f64 order, f64 x) {
    if (!is_order(order) || x == -infinity()) return not_a_number();
    bool is_pole = x <= 0 && x == trunc(x), is_odd = int(order) % 2;
    if (order == 0) {
        if (is_pole) return x == 0 ? -1 / x : not_a_number();
        return x < 0 ? digamma_of_positive(1 - x) - PI / tan(PI * (x - round(x))) : digamma_of_positive(x);
    }
    if (is_pole) return is_odd ? infinity() : not_a_number();
    f64 factor = -1, s = order + 1;
    for (int k = 1; k <= order; k++) factor *= -k;
    if (!(x < 0)) return factor * zeta_of_positive(s, x);
    f64 negative_terms = zeta_of_positive(s, ceil(x) - x) - zeta_of_positive(s, 1 - x);
    return factor * (zeta_of_positive(s, x - floor(x)) + (is_odd ? negative_terms : -negative_terms));
}

// The modified Bessel function of the first kind.
OUTLINE f64 bessel_i(f64 order, f64 x) {
    f64 n = fabs(order), size = fabs(x), sum = 1, term = 1;
    if (!is_order(n)) return not_a_number();
    bool is_near = size < 20 + n * n;
    for (f64 k = 1; fabs(term) > 5.551115123125783e-17 * sum; k++) {
        term *= is_near ? 0.25 * size * size / (k * (k + n)) : ((2 * k - 1) * (2 * k - 1) - 4 * n * n) / (8 * k * size);
        sum += term;
    }
    f64 value = 1;
    if (is_near) {
        for (int k = 1; k <= n; k++) value *= 0.5 * size / k;
        value *= sum;
    } else {
        // The exponential would overflow before the result does.
        f64 root = exp(0.5 * size);
        value = isinf(size) ? size : root * (sum / sqrt(2 * PI) / sqrt(size)) * root;
    }
    return int(n) % 2 ? copysign(value, x) : value;
}

}  // namespace special
