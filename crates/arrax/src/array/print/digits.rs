//! The decimal digits of finite floats, without their signs.

use crate::{DType, Scalar};

/// The nearest value that `dtype` holds.
pub(super) fn rounded(value: f64, dtype: DType) -> f64 {
    Scalar::from_bytes(&Scalar::Float(value).to_bytes(dtype), dtype).to_f64()
}

/// A number as `whole.fraction`, times a power of ten if it is in scientific notation.
pub(super) struct Digits {
    pub whole: String,
    pub fraction: String,
    pub exponent: Option<i32>,
}

impl Digits {
    /// The fewest digits that tell a magnitude from its neighbours in `dtype`.
    pub fn shortest(magnitude: f64, dtype: DType, is_scientific: bool) -> Self {
        let (mantissa, power) = shortest_decimal(magnitude, dtype);
        let mut whole = mantissa.to_string();
        let (point, exponent) = match is_scientific {
            true => (1, Some(power + whole.len() as i32 - 1)),
            false => (power + whole.len() as i32, None),
        };
        let zeros = |count: i32| "0".repeat(count.max(0) as usize);
        whole = zeros(1 - point) + &whole + &zeros(point - whole.len() as i32);
        let fraction = whole.split_off(point.max(1) as usize);
        Self { whole, fraction, exponent }.without_trailing_zeros()
    }

    /// A magnitude, correctly rounded to `places` after the point.
    pub fn fixed(magnitude: f64, places: usize, is_scientific: bool) -> Self {
        // No float has a digit further out, and `format!` refuses a huge precision.
        let known = places.min(1100);
        let mut digits = Self::parse(&match is_scientific {
            true => format!("{magnitude:.known$e}"),
            false => format!("{magnitude:.known$}"),
        });
        digits.fraction += &"0".repeat(places - known);
        digits
    }

    pub fn without_trailing_zeros(mut self) -> Self {
        self.fraction.truncate(self.fraction.trim_end_matches('0').len());
        self
    }

    /// The `e+05` at the end, if any, with at least `width` digits.
    pub fn suffix(&self, width: usize) -> String {
        self.exponent.map_or_else(String::new, |power| format!("e{power:+00$}", width + 1))
    }

    fn parse(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, ""));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        Self { whole: whole.into(), fraction: fraction.into(), exponent: exponent.parse().ok() }
    }
}

/// The shortest `mantissa * 10^power` that `dtype` reads as `magnitude`, and of those the nearest.
fn shortest_decimal(magnitude: f64, dtype: DType) -> (u64, i32) {
    let reads_back = |&(mantissa, power): &(u64, i32)| {
        let text = format!("{mantissa}e{power}");
        match dtype {
            DType::Float32 => text.parse() == Ok(magnitude as f32),
            _ => text.parse().is_ok_and(|value| rounded(value, dtype) == magnitude),
        }
    };
    let nearest = |places: usize| {
        let Digits { whole, fraction, exponent } = Digits::fixed(magnitude, places, true);
        let digits = whole.bytes().chain(fraction.bytes());
        let mantissa = digits.fold(0, |sum, digit| 10 * sum + u64::from(digit - b'0'));
        (mantissa, exponent.unwrap_or(0) - places as i32)
    };
    // The standard library knows the length for its own floats, but breaks ties upward.
    let fewest = match dtype {
        DType::Float64 => Digits::parse(&format!("{magnitude:e}")).fraction.len(),
        DType::Float32 => Digits::parse(&format!("{:e}", magnitude as f32)).fraction.len(),
        _ => 0,
    };
    // Above a power of two the floats are further apart, so the next decimal up may do.
    let candidates = |(mantissa, power)| [(mantissa, power), (mantissa + 1, power)];
    (fewest..16).map(nearest).flat_map(candidates).find(reads_back).unwrap_or_else(|| nearest(16))
}
