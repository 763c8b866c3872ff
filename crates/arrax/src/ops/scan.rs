//! Running sums and products.

use arrax_base::kernel::{Binary, Kernel};

use super::{deliver, elementwise::map, reduce::functions::accumulator};
use crate::{
    Array, Axis, DType, Result,
    array::Meta,
    autodiff::{Batch, Pullback, Tangents},
    dispatch::{self, Outputs, Primitive},
    ensure, op,
};

macro_rules! running_folds {
    ($($what:literal: $name:ident => $function:ident;)+) => {$(
        #[doc = concat!(" The running ", $what, " along an axis, or of the flattened array.")]
        ///
        /// Booleans and integers widen to 64 bits unless `dtype` is given.
        #[op(method)]
        pub fn $name(
            a: &Array,
            #[default] axis: Axis,
            #[option] dtype: Option<DType>,
            #[option] out: Option<&Array>,
        ) -> Result<Array> {
            let (x, axis) = axis.resolve(a)?;
            deliver(scan(&x, Binary::$function, axis, accumulator(a, dtype, out))?, out)
        }
    )+};
}

running_folds! {
    "sum": cumsum => Add;
    "product": cumprod => Multiply;
}

macro_rules! standard_running_folds {
    ($($plain:ident: $name:ident => $function:ident, $identity:literal;)+) => {$(
        #[doc = concat!(" [`", stringify!($plain), "`] as the Array API has it: only a vector needs no `axis`.")]
        ///
        #[doc = concat!(" With `include_initial` the result starts with ", $identity, ", and is one longer.")]
        #[op]
        pub fn $name(
            x: &Array,
            #[default] axis: Axis,
            #[option] dtype: Option<DType>,
            #[option] out: Option<&Array>,
            #[option(false)] include_initial: bool,
        ) -> Result<Array> {
            ensure!(axis.0.is_some() || x.ndim() <= 1, Value, "an array of {} axes needs `axis`", x.ndim());
            let (x, axis) = axis.resolve(x)?;
            let running = scan(&x, Binary::$function, axis, accumulator(&x, dtype, out))?;
            deliver(if include_initial { starting_with(&running, axis, $identity)? } else { running }, out)
        }
    )+};
}

standard_running_folds! {
    cumsum: cumulative_sum => Add, 0;
    cumprod: cumulative_prod => Multiply, 1;
}

fn starting_with(running: &Array, axis: usize, initial: i32) -> Result<Array> {
    let mut shape = running.shape().to_vec();
    shape[axis] = 1;
    let first = crate::full_like_with(running, initial).shape(shape).run()?;
    crate::concatenate([&first, running], axis)
}

/// The running fold, along an axis, of an array cast to `dtype`.
pub(crate) fn scan(x: &Array, function: Binary, axis: usize, dtype: DType) -> Result<Array> {
    let function = function.on(dtype);
    if function == Binary::Add {
        return RunningSum { axis, dtype }.apply(&[x]);
    }
    if dispatch::is_transformed(&[x]) {
        return composed(&x.cast(dtype)?, function, axis);
    }
    dispatch::compute(
        Kernel::Scan { function, axis },
        &[x],
        Meta::like(&[x], x.shape(), dtype, x.device())?,
    )
}

/// A scan of elementwise steps, whose derivatives need no division by a running product. Folding
/// pairs first takes linear work in a logarithmic number of steps, where the function allows it.
fn composed(x: &Array, function: Binary, axis: usize) -> Result<Array> {
    let fold = |a: &Array, b: &Array| map([a, b], x.dtype(), |[a, b]| a.binary(function, b));
    let (result, extent) = (x.copy()?, x.shape()[axis]);
    if !function.is_reorderable() {
        for at in 1..extent {
            result
                .select(axis, at)
                .assign(fold(&result.select(axis, at - 1), &x.select(axis, at))?)?;
        }
    } else if extent > 1 {
        let alternate =
            |x: &Array, start, count| x.view(x.layout().clone().narrow(axis, start, count, 2));
        let (odd_count, even_count) = (extent / 2, (extent - 1) / 2);
        let odd = composed(
            &fold(&alternate(x, 0, odd_count), &alternate(x, 1, odd_count))?,
            function,
            axis,
        )?;
        let even = fold(&odd.narrow(axis, 0, even_count), &alternate(x, 2, even_count))?;
        alternate(&result, 1, odd_count).assign(odd)?;
        alternate(&result, 2, even_count).assign(even)?;
    }
    Ok(result)
}

#[derive(Clone, Copy)]
struct RunningSum {
    axis: usize,
    dtype: DType,
}

impl Primitive for RunningSum {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        Ok([Meta::like(inputs, inputs[0].shape(), self.dtype, inputs[0].device())?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Scan { function: Binary::Add, axis: self.axis }
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        let sum = *self;
        // An element feeds every later output, so its gradient sums from the far end.
        Pullback::each(move |back, _| {
            crate::flip(&sum.apply(&[&crate::flip(back.grad(), sum.axis)?])?, sum.axis)
        })
        .taking_integers()
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        call.multilinear(self)
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        Ok([Self { axis: self.axis + 1, ..*self }.apply(&[&batch.full(0)?])?].into())
    }
}
