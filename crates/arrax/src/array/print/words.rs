//! Numbers as words: alone, as Python writes them, or aligned with the rest of an array.

use super::{
    FloatMode, Legacy, PositiveSign, PrintOptions,
    digits::{Digits, rounded},
};
use crate::{DType, Kind, Scalar};

/// The smallest magnitude that is written without an exponent.
const SMALLEST_POSITIONAL: f64 = 1e-4;

/// The magnitude from which a float has too few digits to be written without an exponent.
fn positional_limit(dtype: DType, widest: f64, options: &PrintOptions) -> f64 {
    match dtype {
        _ if options.imitates(Legacy::V2_2) => widest,
        DType::Float16 | DType::BFloat16 => 1e3,
        DType::Float32 => 1e6,
        _ => widest,
    }
}

/// A number by itself, with every digit that it needs.
pub(crate) fn alone(value: Scalar, dtype: DType, options: &PrintOptions) -> String {
    let part = |value: f64, plus: &str, empty_fraction: &str| {
        let sign = if value.is_sign_negative() && !value.is_nan() { "-" } else { plus };
        let magnitude = value.abs();
        if !value.is_finite() {
            return format!("{sign}{}", if value.is_nan() { "nan" } else { "inf" });
        }
        let positional = SMALLEST_POSITIONAL..positional_limit(dtype.real(), 1e16, options);
        let is_scientific = magnitude != 0.0 && !positional.contains(&magnitude);
        let digits = Digits::shortest(magnitude, dtype.real(), is_scientific);
        let point = match digits.fraction.is_empty() {
            true if is_scientific => "",
            true => empty_fraction,
            false => ".",
        };
        format!("{sign}{}{point}{}{}", digits.whole, digits.fraction, digits.suffix(2))
    };
    match value {
        Scalar::Float(value) => part(value, "", ".0"),
        Scalar::Complex(z) if z.re.to_bits() == 0 => format!("{}j", part(z.im, "", "")),
        Scalar::Complex(z) => format!("({}{}j)", part(z.re, "", ""), part(z.im, "+", "")),
        exact => exact.to_string(),
    }
}

/// The elements of an array, as words of one width.
pub(super) fn aligned(values: &[Scalar], dtype: DType, options: &PrintOptions) -> Vec<String> {
    let floats = |part: fn(&Scalar) -> f64, sign| {
        let parts: Vec<_> = values.iter().map(part).collect();
        aligned_floats(&parts, dtype.real(), sign, options)
    };
    match dtype.kind() {
        Kind::Bool => values.iter().map(|value| format!("{:>5}", value.to_string())).collect(),
        Kind::Unsigned | Kind::Signed => aligned_integers(values, options.sign),
        Kind::Float => floats(|value| value.to_f64(), options.sign),
        Kind::Complex => {
            let join = |(real, mut imaginary): (String, String)| {
                imaginary.insert(imaginary.trim_end().len(), 'j');
                real + &imaginary
            };
            let imaginary = floats(|value| value.to_complex().im, PositiveSign::Plus);
            floats(|value| value.to_f64(), options.sign)
                .into_iter()
                .zip(imaginary)
                .map(join)
                .collect()
        }
    }
}

fn aligned_integers(values: &[Scalar], sign: PositiveSign) -> Vec<String> {
    let plus = match sign {
        PositiveSign::Plus => "+",
        PositiveSign::Space if values.iter().all(|value| value.to_i128() >= 0) => " ",
        _ => "",
    };
    let word = |value: &Scalar| format!("{}{value}", if value.to_i128() < 0 { "" } else { plus });
    let words: Vec<_> = values.iter().map(word).collect();
    let width = words.iter().map(String::len).max().unwrap_or(0);
    words.iter().map(|word| format!("{word:>width$}")).collect()
}

fn aligned_floats(
    values: &[f64],
    dtype: DType,
    sign: PositiveSign,
    options: &PrintOptions,
) -> Vec<String> {
    let finite: Vec<_> = values.iter().copied().filter(|value| value.is_finite()).collect();
    let digits = common_digits(&finite, dtype, options);
    let sign_of = |value: f64| match sign {
        _ if value.is_sign_negative() && !value.is_nan() => "-",
        PositiveSign::Plus => "+",
        _ => "",
    };
    let wholes = finite.iter().zip(&digits).map(|(&x, d)| sign_of(x).len() + d.whole.len());
    let needs_space = sign == PositiveSign::Space && finite.iter().all(|x| x.is_sign_positive());
    let before_point = wholes.max().unwrap_or(0) + usize::from(needs_space);
    let longest_suffix = digits.iter().map(|d| d.suffix(2).len()).max().unwrap_or(0);
    let after_point = longest_suffix + digits.iter().map(|d| d.fraction.len()).max().unwrap_or(0);

    let mut width = before_point + 1 + after_point;
    if finite.len() < values.len() {
        let is_signed = sign != PositiveSign::Omitted || values.contains(&f64::NEG_INFINITY);
        let infinity = options.infstr.chars().count() + usize::from(is_signed);
        width = width.max(infinity).max(options.nanstr.chars().count());
    }
    let mut digits = digits.iter();
    let word = |&value: &f64| {
        let unsigned = match value.is_finite().then(|| digits.next()).flatten() {
            Some(digits) => {
                let tail =
                    digits.fraction.clone() + &digits.suffix(longest_suffix.saturating_sub(2));
                format!("{}.{tail}{}", digits.whole, " ".repeat(after_point - tail.len()))
            }
            None if value.is_nan() => options.nanstr.to_string(),
            None => options.infstr.to_string(),
        };
        let word = sign_of(value).to_owned() + &unsigned;
        " ".repeat(width.saturating_sub(word.chars().count())) + &word
    };
    values.iter().map(word).collect()
}

/// The digits of finite values, all in one notation.
fn common_digits(values: &[f64], dtype: DType, options: &PrintOptions) -> Vec<Digits> {
    let is_scientific = needs_exponents(values, dtype, options);
    let precision = usize::from(options.precision);
    let fixed = |value: f64, places| Digits::fixed(value.abs(), places, is_scientific);
    let own_digits = |&value: &f64| {
        if options.floatmode == FloatMode::Fixed {
            return fixed(value, precision);
        }
        let shortest = Digits::shortest(value.abs(), dtype, is_scientific);
        match shortest.fraction.len() {
            // The last digits of an integer are its own, even where zeros would identify it.
            0 if !is_scientific => fixed(value, 0),
            places if places <= precision || options.floatmode == FloatMode::Unique => shortest,
            _ => fixed(value, precision).without_trailing_zeros(),
        }
    };
    let mut digits: Vec<_> = values.iter().map(own_digits).collect();
    if is_scientific || options.floatmode == FloatMode::MaxPrecEqual {
        let places = digits.iter().map(|digits| digits.fraction.len()).max().unwrap_or(0);
        for (digits, &value) in digits.iter_mut().zip(values) {
            if digits.fraction.len() < places {
                *digits = fixed(value, places);
            }
        }
    }
    digits
}

fn needs_exponents(values: &[f64], dtype: DType, options: &PrintOptions) -> bool {
    let magnitudes = || values.iter().map(|value| value.abs()).filter(|&value| value != 0.0);
    let (least, greatest) =
        (magnitudes().fold(f64::INFINITY, f64::min), magnitudes().fold(0.0, f64::max));
    let has_small =
        least < rounded(SMALLEST_POSITIONAL, dtype) || rounded(greatest / least, dtype) > 1e3;
    greatest >= positional_limit(dtype, 1e8, options) || (has_small && !options.suppress)
}
