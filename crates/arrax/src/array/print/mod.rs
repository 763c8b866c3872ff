//! Arrays as text, character for character as NumPy prints them.

mod brackets;
mod digits;
mod options;
mod words;

use std::fmt;

use arrax_base::{Layout, Shape, Strides, Tuple, layout::check_rank};

use self::brackets::{Brackets, Shown};
pub use self::options::*;
pub(crate) use self::words::alone;
use super::reserve;
use crate::{Array, DType, Device, Result, Scalar, sparse::SType};

/// Turns arrays into text. It fails only if their values cannot be copied to the host.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    options: &'a PrintOptions,
    formatter: Option<&'a dyn Fn(Scalar) -> String>,
}

impl PrintOptions {
    /// A printer that follows these options.
    pub fn printer(&self) -> Printer<'_> {
        Printer { options: self, formatter: None }
    }
}

impl<'a> Printer<'a> {
    /// Has `formatter` write each element that stands in brackets.
    #[must_use]
    pub fn formatter(self, formatter: &'a dyn Fn(Scalar) -> String) -> Self {
        Self { formatter: Some(formatter), ..self }
    }

    /// Python's `repr`: `array([1, 2], dtype=int8)`, or `np.float32(6.0)` for a scalar.
    pub fn repr(&self, array: &Array) -> Result<String> {
        const PREFIX: &str = "array(";
        if !has_values(array) {
            return Ok(outline(array));
        }
        if array.is_scalar() {
            return self.scalar_repr(array);
        }
        let mut text = PREFIX.to_owned() + &self.brackets(array, ", ", PREFIX, ")")?;
        let notes = self.notes(array).join(", ");
        if !notes.is_empty() {
            let column = text.chars().rev().take_while(|&character| character != '\n').count();
            let fits = column + ", ".len() + notes.len() + ")".len() <= self.options.linewidth;
            text += if fits { ", " } else { ",\n      " };
        }
        Ok(text + &notes + ")")
    }

    /// Python's `str`: `[1 2]`, or `6.0` for an array without axes.
    pub fn str(&self, array: &Array) -> Result<String> {
        match array.ndim() == 0 && has_values(array) {
            true => Ok(words::alone(array.to_scalar()?, array.dtype(), self.options)),
            false => self.brackets(array, " ", "", ""),
        }
    }

    /// NumPy's `array2string`: the elements, wrapped to stand between `prefix` and `suffix`.
    pub fn brackets(
        &self,
        array: &Array,
        separator: &str,
        prefix: &str,
        suffix: &str,
    ) -> Result<String> {
        if !has_values(array) {
            return Ok(outline(array));
        }
        if array.size() == 0 {
            return Ok("[]".into());
        }
        let axes: Vec<_> = array.shape().iter().map(|&extent| self.shown(array, extent)).collect();
        let values = shown_values(array, &axes)?;
        let words = match self.formatter {
            Some(formatter) => values.into_iter().map(formatter).collect(),
            None if array.ndim() == 0 && array.dtype().is_bool() => vec![values[0].to_string()],
            None => words::aligned(&values, array.dtype(), self.options),
        };
        let width = self.options.linewidth.saturating_sub(suffix.chars().count());
        Ok(Brackets::arrange(words, &axes, separator, prefix.chars().count(), width))
    }

    fn scalar_repr(&self, scalar: &Array) -> Result<String> {
        let text = self.str(scalar)?;
        Ok(match scalar.dtype() {
            _ if self.options.imitates(Legacy::V1_25) => text,
            DType::Bool => format!("np.{text}_"),
            dtype => format!("np.{dtype}({})", text.trim_matches(['(', ')'])),
        })
    }

    /// What a reader could not tell from the elements.
    fn notes(&self, array: &Array) -> Vec<String> {
        use DType::{Bool, Complex128, Float64, Int64};
        let is_empty = array.size() == 0;
        let hides_shape = match is_empty {
            true => array.ndim() > 1,
            false => self.is_summarised(array) && !self.options.imitates(Legacy::V2_2),
        };
        let hides_dtype = is_empty || !matches!(array.dtype(), Bool | Int64 | Float64 | Complex128);
        notes(array, hides_shape, hides_dtype)
    }

    fn is_summarised(&self, array: &Array) -> bool {
        array.size() > self.options.threshold
    }

    fn shown(&self, array: &Array, extent: usize) -> Shown {
        let edge = self.options.edgeitems;
        match self.is_summarised(array) && extent > edge.saturating_mul(2) {
            true => Shown { count: (2 * edge).max(1), gap_after: Some(edge) },
            false => Shown { count: extent, gap_after: None },
        }
    }
}

/// Reads no more than is shown, through a view in which an axis with a gap is a pair of ends.
fn shown_values(array: &Array, axes: &[Shown]) -> Result<Vec<Scalar>> {
    let (mut shape, mut strides) = (Shape::new(), Strides::new());
    let mut offset = array.layout().offset();
    for ((extent, stride), axis) in array.layout().axes().zip(axes) {
        match axis.gap_after {
            // Without edge items, the last one is still shown.
            Some(0) => offset = offset.wrapping_add_signed(stride * (extent - 1) as isize),
            Some(edge) => {
                shape.extend([2, edge]);
                strides.extend([stride * (extent - edge) as isize, stride]);
            }
            None => {
                shape.push(extent);
                strides.push(stride);
            }
        }
    }
    check_rank(shape.len())?;
    let shown = array.untracked().view(Layout::new(shape, strides, offset));
    let (dtype, mut values) = (array.dtype(), reserve(shown.size())?);
    let bytes = shown.to_bytes()?;
    values.extend(bytes.chunks_exact(dtype.size()).map(|bytes| Scalar::from_bytes(bytes, dtype)));
    Ok(values)
}

fn notes(array: &Array, has_shape: bool, has_dtype: bool) -> Vec<String> {
    let notes = [
        has_shape.then(|| format!("shape={}", Tuple(array.shape()))),
        has_dtype.then(|| format!("dtype={}", array.dtype())),
        (array.stype() != SType::Default).then(|| format!("stype='{}'", array.stype())),
        (array.device() != Device::Cpu).then(|| format!("device='{}'", array.device())),
    ];
    notes.into_iter().flatten().collect()
}

fn has_values(array: &Array) -> bool {
    array.stored().map_or_else(|| array.clone(), |parts| parts.values).storage().has_data()
}

/// All that can be said of an array whose values are out of reach.
fn outline(array: &Array) -> String {
    format!("array(..., {})", notes(array, true, true).join(", "))
}

fn write(
    f: &mut fmt::Formatter<'_>,
    array: &Array,
    print: fn(&Printer<'_>, &Array) -> Result<String>,
) -> fmt::Result {
    let mut options = get_printoptions();
    if let Some(precision) = f.precision() {
        options.precision = precision.try_into().unwrap_or(u16::MAX);
    }
    let printer = options.printer();
    // Only elements in brackets heed the precision, so a lone number is written as one of them.
    let is_lone = f.precision().is_some() && array.ndim() == 0;
    let text = if is_lone { printer.brackets(array, "", "", "") } else { print(&printer, array) };
    f.write_str(&text.unwrap_or_else(|_| outline(array)))
}

/// Python's `repr`. A precision, as in `{:.3?}`, replaces that of the print options.
impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write(f, self, |printer, array| printer.repr(array))
    }
}

/// Python's `str`. A precision, as in `{:.3}`, replaces that of the print options.
///
/// ```
/// # use arrax::prelude::*;
/// let x = array![[1.0_f32, 2.5], [1.0 / 3.0, -4.0]];
/// assert_eq!(format!("{x:.2}"), "[[ 1.    2.5 ]\n [ 0.33 -4.  ]]");
/// assert_eq!(format!("{:?}", x.max(..)?), "np.float32(2.5)");
/// # Ok::<(), arrax::Error>(())
/// ```
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write(f, self, |printer, array| printer.str(array))
    }
}
