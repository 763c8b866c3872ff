//! Python's `%` formats, for numbers.

use std::{fmt::Write, iter::repeat_n};

use crate::{DType, PrintOptions, Result, Scalar, array::print::alone, bail, ensure, error};

/// A limit on widths and precisions, far past the last digit of any float.
const MAX_DIGITS: usize = 10_000;

/// Text with conversions in it.
pub(super) struct Template {
    /// Each conversion, after the text that leads up to it.
    pub conversions: Vec<(String, Conversion)>,
    pub tail: String,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Conversion {
    letter: char,
    width: usize,
    precision: Option<usize>,
    is_left: bool,
    is_zero_padded: bool,
    is_alternate: bool,
    /// What stands before a number that is not negative.
    plus: &'static str,
}

impl Template {
    pub fn parse(format: &str) -> Result<Self> {
        let (mut conversions, mut text, mut rest) = (Vec::new(), String::new(), format);
        while let Some((before, after)) = rest.split_once('%') {
            text += before;
            if let Some(after) = after.strip_prefix('%') {
                text.push('%');
                rest = after;
                continue;
            }
            rest = after;
            let conversion = Conversion::parse(&mut rest)
                .map_err(|error| error.at(format_args!("format {format:?}")))?;
            conversions.push((std::mem::take(&mut text), conversion));
        }
        Ok(Self { conversions, tail: text + rest })
    }
}

impl Conversion {
    fn parse(rest: &mut &str) -> Result<Self> {
        let flags = take_while(rest, |c| "-+ #0".contains(c));
        let width = count(rest)?;
        let has_precision = !take_one(rest, &['.']).is_empty();
        let precision = has_precision.then(|| count(rest)).transpose()?;
        take_one(rest, &['h', 'l', 'L']);
        let letters = ['d', 'i', 'u', 'o', 'x', 'X', 'e', 'E', 'f', 'F', 'g', 'G', 's'];
        let Some(letter) = take_one(rest, &letters).chars().next() else {
            bail!(Value, "a conversion must end in one of {}", String::from_iter(letters));
        };
        Ok(Self {
            letter,
            width,
            precision,
            is_left: flags.contains('-'),
            is_zero_padded: flags.contains('0') && letter != 's',
            is_alternate: flags.contains('#'),
            plus: ["+", " "].into_iter().find(|sign| flags.contains(sign)).unwrap_or(""),
        })
    }

    /// Appends a real number, which is an element of `dtype`.
    pub fn write(&self, out: &mut String, value: Scalar, dtype: DType) -> Result<()> {
        let start = out.len();
        let digits_start = match self.letter.to_ascii_lowercase() {
            's' => {
                let text = alone(value, dtype, &PrintOptions::default());
                *out += &text[..self.precision.unwrap_or(text.len()).min(text.len())];
                start
            }
            'e' | 'f' | 'g' => self.write_float(out, value.to_f64()),
            _ => self.write_integer(out, value, dtype)?,
        };
        if self.letter.is_ascii_uppercase() {
            out[start..].make_ascii_uppercase();
        }
        match self.width.saturating_sub(out.len() - start) {
            0 => {}
            missing if self.is_left => out.extend(repeat_n(' ', missing)),
            missing if self.is_zero_padded => out.insert_str(digits_start, &"0".repeat(missing)),
            missing => out.insert_str(start, &" ".repeat(missing)),
        }
        Ok(())
    }

    /// Returns where the digits start, as does the next.
    fn write_integer(&self, out: &mut String, value: Scalar, dtype: DType) -> Result<usize> {
        let (number, magnitude) = (value.to_f64().trunc(), value.to_i128().unsigned_abs());
        ensure!(!number.is_nan(), Value, "cannot write NaN as an integer");
        ensure!(number.is_finite(), Overflow, "cannot write an infinity as an integer");
        let is_decimal = matches!(self.letter, 'd' | 'i' | 'u');
        ensure!(is_decimal || !dtype.is_inexact(), Type, "%{} takes no {dtype}", self.letter);
        *out += if number < 0.0 { "-" } else { self.plus };
        if self.is_alternate && !is_decimal {
            out.extend(['0', self.letter]);
        }
        let (start, digits) = (out.len(), self.precision.unwrap_or(0));
        _ = match self.letter {
            'o' => write!(out, "{magnitude:0digits$o}"),
            'x' | 'X' => write!(out, "{magnitude:0digits$x}"),
            _ if magnitude > u64::MAX.into() => write!(out, "{:0digits$.0}", number.abs()),
            _ => write!(out, "{:0digits$}", magnitude as u64),
        };
        Ok(start)
    }

    fn write_float(&self, out: &mut String, value: f64) -> usize {
        *out += if value.is_sign_negative() && !value.is_nan() { "-" } else { self.plus };
        let (start, magnitude, precision) = (out.len(), value.abs(), self.precision.unwrap_or(6));
        if !value.is_finite() {
            *out += if value.is_nan() { "nan" } else { "inf" };
            return start;
        }
        let letter = self.letter.to_ascii_lowercase();
        let exponent = match letter {
            'e' => Some(write_mantissa(out, magnitude, precision)),
            'f' => {
                _ = write!(out, "{magnitude:.precision$}");
                None
            }
            _ => write_general(out, magnitude, precision.max(1)),
        };
        match out[start..].contains('.') {
            false if self.is_alternate => out.push('.'),
            true if letter == 'g' && !self.is_alternate => {
                out.truncate(out.trim_end_matches('0').trim_end_matches('.').len());
            }
            _ => {}
        }
        if let Some(exponent) = exponent {
            _ = write!(out, "e{exponent:+03}");
        }
        start
    }
}

/// Writes the digits of scientific notation, and returns the exponent.
fn write_mantissa(out: &mut String, magnitude: f64, places: usize) -> i32 {
    _ = write!(out, "{magnitude:.places$e}");
    let (mantissa, exponent) = out.rsplit_once('e').expect("an exponent was just written");
    let exponent = exponent.parse().expect("an exponent is an integer");
    out.truncate(mantissa.len());
    exponent
}

/// Writes so many significant digits, and returns the exponent if they need one.
fn write_general(out: &mut String, magnitude: f64, digits: usize) -> Option<i32> {
    let start = out.len();
    let exponent = write_mantissa(out, magnitude, digits - 1);
    if !(-4..digits as i32).contains(&exponent) {
        return Some(exponent);
    }
    out.truncate(start);
    _ = write!(out, "{magnitude:.*}", (digits as i32 - 1 - exponent) as usize);
    None
}

fn take_while<'a>(rest: &mut &'a str, is_wanted: impl Fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|c| !is_wanted(c)).unwrap_or(rest.len()));
    taken
}

fn take_one<'a>(rest: &mut &'a str, wanted: &[char]) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.starts_with(wanted).into());
    taken
}

fn count(rest: &mut &str) -> Result<usize> {
    let digits = take_while(rest, |c| c.is_ascii_digit());
    let count = if digits.is_empty() { Some(0) } else { digits.parse().ok() };
    count
        .filter(|&count| count <= MAX_DIGITS)
        .ok_or_else(|| error!(Value, "a width or precision is {MAX_DIGITS} at most, not {digits}"))
}
