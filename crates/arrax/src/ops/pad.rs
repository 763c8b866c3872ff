//! Extending an array at the ends of its axes.

use arrax_base::{Shape, Tuple};

use crate::{
    Array, Data, Ints, Order, Result,
    array::Meta,
    bail, ensure, error, op,
    table::{FromValue, Value, keywords},
};

keywords! {
    /// What [`pad`] fills the new elements with.
    pub enum PadMode {
        /// `constant_values`.
        Constant = "constant",
        /// The element at the edge.
        Edge = "edge",
        /// Even steps from the edge to `end_values`.
        LinearRamp = "linear_ramp",
        /// The greatest of the nearest `stat_length` elements.
        Maximum = "maximum",
        /// The mean of the nearest `stat_length` elements.
        Mean = "mean",
        /// The median of the nearest `stat_length` elements.
        Median = "median",
        /// The least of the nearest `stat_length` elements.
        Minimum = "minimum",
        /// The mirror image, without the edge.
        Reflect = "reflect",
        /// The mirror image, with the edge.
        Symmetric = "symmetric",
        /// The elements from the other end.
        Wrap = "wrap",
        /// Unspecified values.
        Empty = "empty",
    }
}

keywords! {
    /// How [`pad`] mirrors.
    pub enum Reflection {
        /// The values as they are.
        Even = "even",
        /// The values mirrored about the edge's value too.
        Odd = "odd",
    }
}

/// A count before and one after each axis. One count, or one pair, stands for all.
#[derive(Clone, Debug)]
pub struct Margins(pub Vec<[usize; 2]>);

impl From<usize> for Margins {
    fn from(count: usize) -> Self {
        Self(vec![[count; 2]])
    }
}

impl<const N: usize> From<[[usize; 2]; N]> for Margins {
    fn from(pairs: [[usize; 2]; N]) -> Self {
        Self(pairs.into())
    }
}

impl FromValue<'_> for Margins {
    fn from_value(value: &mut Value) -> Result<Self> {
        let pair = |value: &mut Value| match Ints::from_value(value)?.to_shape()?[..] {
            [both] => Ok([both; 2]),
            [before, after] => Ok([before, after]),
            ref counts => bail!(Value, "expected a count or a pair, not {}", Tuple(counts)),
        };
        if let Value::Array(table) = value
            && table.ndim() == 2
        {
            *value =
                Value::List(crate::unstack(table, 0)?.0.into_iter().map(Value::Array).collect());
        }
        let is_row = |item: &Value| match item {
            Value::Array(array) => array.ndim() > 0,
            other => matches!(other, Value::List(_) | Value::Tuple(_)),
        };
        match value.items() {
            Some(rows) if rows.iter().all(is_row) => rows.iter_mut().map(pair).collect(),
            _ => pair(value).map(|pair| vec![pair]),
        }
        .map(Self)
    }

    fn hint() -> String {
        "ArrayLike".into()
    }
}

impl Margins {
    fn for_each_axis(self, rank: usize) -> Result<Vec<[usize; 2]>> {
        match self.0[..] {
            [pair] => Ok(vec![pair; rank]),
            _ if self.0.len() == rank => Ok(self.0),
            _ => bail!(Value, "{} pairs of counts do not match {rank} axes", self.0.len()),
        }
    }
}

/// The array with `pad_width` more elements before and after each axis, filled as `mode` says.
///
/// `constant_values` and `end_values`, which are 0 by default, and `stat_length`, which is the
/// whole axis, are given like the widths: one for all, a pair for all, or a pair for each axis.
/// Axes are padded in order, so a corner is made from the padding of the earlier axes.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(pad(&array![1, 2, 3], [[2, 1]], PadMode::Reflect)?, array![3, 2, 1, 2, 3, 2]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn pad(
    array: &Array,
    pad_width: Margins,
    #[default(PadMode::Constant)] mode: PadMode,
    #[option] constant_values: Option<Data<'_>>,
    #[option] end_values: Option<Data<'_>>,
    #[option] stat_length: Option<Margins>,
    #[option] reflect_type: Option<Reflection>,
) -> Result<Array> {
    use PadMode::*;
    for (name, is_stray) in [
        ("constant_values", constant_values.is_some() && mode != Constant),
        ("end_values", end_values.is_some() && mode != LinearRamp),
        (
            "stat_length",
            stat_length.is_some() && !matches!(mode, Maximum | Mean | Median | Minimum),
        ),
        ("reflect_type", reflect_type.is_some() && !matches!(mode, Reflect | Symmetric)),
    ] {
        ensure!(!is_stray, Value, "`{name}` has no meaning in mode {mode:?}");
    }
    let (rank, dtype, device) = (array.ndim(), array.dtype(), array.device());
    let widths = pad_width.for_each_axis(rank)?;
    let lengths = stat_length.unwrap_or(usize::MAX.into()).for_each_axis(rank)?;
    let values = constant_values.or(end_values).unwrap_or(0.into());
    let values = values.to_array((mode == Constant).then_some(dtype))?;
    let values = values.to_device(device)?.expand(&[rank, 2])?;

    let shape = padded_shape(array.shape(), &widths)?;
    let meta = Meta::ordered(&shape, Order::A.axes(rank, &[array]).into_iter(), dtype, device)?;
    let padded = if mode == Empty { Array::zeroed(meta) } else { Array::uninit(meta) }?;
    // What is filled once the axes before `axis` have been padded.
    let filled_before = |axis: usize| {
        let crop = |part: Array, at: usize| part.narrow(at, widths[at][0], array.shape()[at]);
        (axis..rank).fold(padded.clone(), crop)
    };
    filled_before(0).assign(array)?;
    for (axis, &extent) in array.shape().iter().enumerate() {
        let (lanes, [before, after]) = (filled_before(axis + 1).move_axis(axis, 0), widths[axis]);
        let backward = crate::flip(&lanes.narrow(0, 0, before + extent), 0)?;
        for (end, lanes) in [backward, lanes.narrow(0, before, extent + after)].iter().enumerate() {
            if widths[axis][end] > 0 {
                let (value, length) = (values.select(0, axis).select(0, end), lengths[axis][end]);
                let is_odd = reflect_type == Some(Reflection::Odd);
                Side { lanes, extent, mode, value, length, is_odd }.fill()?;
            }
        }
    }
    Ok(padded)
}

fn padded_shape(shape: &[usize], widths: &[[usize; 2]]) -> Result<Shape> {
    let padded = |(extent, &[before, after]): (&usize, &[usize; 2])| {
        let total = extent.checked_add(before).and_then(|extent| extent.checked_add(after));
        total.ok_or_else(|| error!(Value, "widths {before} and {after} are too large"))
    };
    shape.iter().zip(widths).map(padded).collect()
}

/// One end of one axis, seen so that the axis is the first and the padding comes last.
struct Side<'a> {
    lanes: &'a Array,
    /// The number of elements that are there already.
    extent: usize,
    mode: PadMode,
    /// The constant, or the end of the ramp.
    value: Array,
    /// The most elements that a statistic covers.
    length: usize,
    is_odd: bool,
}

impl Side<'_> {
    fn fill(&self) -> Result<()> {
        use PadMode::*;
        let &Self { lanes, extent, mode, .. } = self;
        let has_source = extent > 0 || matches!(mode, Constant | Empty);
        ensure!(has_source, Value, "an empty axis cannot be extended in mode {mode:?}");
        let (width, dtype) = (lanes.shape()[0] - extent, lanes.dtype());
        let (edge, length) = (|| lanes.select(0, extent - 1), self.length.min(extent));
        let nearest = || lanes.narrow(0, extent - length, length);
        let whole = |x: Array| if dtype.is_integer() { crate::rint(x) } else { Ok(x) };
        let values = match mode {
            Empty => return Ok(()),
            Constant => self.value.clone(),
            Reflect | Symmetric | Wrap if extent > 1 => return self.repeat(),
            Edge | Reflect | Symmetric | Wrap => edge(),
            LinearRamp => {
                let ramp = crate::linspace_with(&self.value, edge(), width).endpoint(false);
                crate::flip(&ramp.dtype(dtype).run()?.first, 0)?
            }
            Maximum => nearest().max(0)?,
            Minimum => nearest().min(0)?,
            Mean => whole(nearest().mean(0)?)?,
            Median => whole(crate::median(&nearest(), 0)?)?,
        };
        lanes.narrow(0, extent, width).assign(values)
    }

    /// Each copy can draw on the earlier ones, so a wide margin takes few.
    fn repeat(&self) -> Result<()> {
        let (lanes, mut filled) = (self.lanes, self.extent);
        let skipped = usize::from(self.mode == PadMode::Reflect);
        while filled < lanes.shape()[0] {
            let count = (lanes.shape()[0] - filled).min(filled - skipped);
            let mut values = match self.mode {
                PadMode::Wrap => lanes.narrow(0, 0, count),
                _ => crate::flip(&lanes.narrow(0, filled - skipped - count, count), 0)?,
            };
            if self.is_odd {
                values = ((2 * lanes.select(0, filled - 1))? - values)?;
            }
            lanes.narrow(0, filled, count).assign(values)?;
            filled += count;
        }
        Ok(())
    }
}
