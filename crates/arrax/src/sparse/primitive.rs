//! The two products on a CSR pattern, each of which is a derivative of the other.

use arrax_base::{
    Shape,
    kernel::{Kernel, Sparse},
};

use super::{Pattern, groups::pick};
use crate::{
    Array, DType, Result,
    array::Meta,
    ascontiguousarray,
    autodiff::{Backward, Batch, Gradient, Pullback, Tangents},
    dispatch::{self, Outputs, Primitive},
    ensure,
    ops::index::Picks,
};

/// The dtype that the kernels multiply in. Integers that wrap in it wrap to the same in their own.
pub(super) fn working_dtype(dtype: DType) -> DType {
    if dtype.is_inexact() { dtype.computed() } else { DType::Int64 }
}

/// Whether a vector or a matrix can be a kernel's dense operand as it is.
pub(super) fn has_packed_rows(x: &Array) -> bool {
    !x.is_sparse() && x.layout().axes().skip(1).all(|(extent, stride)| extent <= 1 || stride == 1)
}

/// The CSR matrix with these values, times a vector or a matrix of the same working dtype.
pub(super) fn product(pattern: &Pattern, values: &Array, dense: &Array) -> Result<Array> {
    let values = ascontiguousarray(values, None)?;
    OnPattern { kernel: Sparse::Product, pattern: pattern.clone() }.of(&values, &packed(dense)?)
}

/// The rows of the transposed product that are not all zero by the pattern, and their indices.
pub(super) fn transposed_product(
    pattern: &Pattern,
    values: &Array,
    dense: &Array,
) -> Result<(Array, Array)> {
    let columns = pattern.by_column()?;
    Ok((product(&columns.pattern, &pick(values, &columns.order)?, dense)?, columns.used.clone()))
}

/// The transposed product with a vector, unless that needs rules or would be mostly zero.
pub(super) fn transposed_by_vector(
    pattern: &Pattern,
    values: &Array,
    vector: &Array,
) -> Result<Option<Array>> {
    let columns = pattern.shape()[1];
    if !(vector.ndim() == 1
        && values.dtype().is_float()
        && columns <= pattern.len()
        && dispatch::needs_no_rules(&[values, vector]))
    {
        return Ok(None);
    }
    let (values, vector) = (ascontiguousarray(values, None)?, ascontiguousarray(vector, None)?);
    let inputs = [&values, &vector, pattern.indices(), pattern.indptr()];
    let sums = Meta::new(&[columns], DType::Float64, vector.device())?;
    dispatch::compute(Kernel::Sparse(Sparse::Transposed), &inputs, sums).map(Some)
}

/// The elements of `left @ right.T` that lie at the entries.
fn sample(pattern: &Pattern, left: &Array, right: &Array) -> Result<Array> {
    OnPattern { kernel: Sparse::Sample, pattern: pattern.clone() }
        .of(&packed(left)?, &packed(right)?)
}

fn packed(x: &Array) -> Result<Array> {
    if has_packed_rows(x) { Ok(x.clone()) } else { x.tostype(super::SType::Default) }
}

struct OnPattern {
    kernel: Sparse,
    pattern: Pattern,
}

impl OnPattern {
    fn of(&self, first: &Array, second: &Array) -> Result<Array> {
        self.apply(&[first, second, self.pattern.indices(), self.pattern.indptr()])
    }

    fn on(&self, pattern: &Pattern, first: &Array, second: &Array) -> Result<Array> {
        match self.kernel {
            Sparse::Product => product(pattern, first, second),
            _ => sample(pattern, first, second),
        }
    }

    fn gradient(&self, back: &Backward<'_>, input: usize) -> Result<Gradient> {
        let (pattern, grad) = (&self.pattern, back.grad());
        let other = back.input(1 - input)?.conjugated()?;
        let (values, used) = match (self.kernel, input) {
            (Sparse::Product, 0) => return sample(pattern, grad, &other).map(Gradient::Dense),
            (_, 0) => return product(pattern, grad, &other).map(Gradient::Dense),
            (Sparse::Product, _) => transposed_product(pattern, &other, grad)?,
            _ => transposed_product(pattern, grad, &other)?,
        };
        Ok(Gradient::Scattered { picks: Picks::along(0), values, indices: vec![used] })
    }

    /// The shapes of the first operand and of the result, for a dense matrix with rows like `row`.
    fn shapes(&self, row: &[usize]) -> [Shape; 2] {
        let dense = std::iter::once(self.pattern.shape()[0]).chain(row.iter().copied()).collect();
        let entries = self.pattern.values_shape();
        if self.kernel == Sparse::Product { [entries, dense] } else { [dense, entries] }
    }
}

impl Primitive for OnPattern {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        let (first, second, dtype) = (inputs[0], inputs[1], inputs[1].dtype());
        let [expected, result] = self.shapes(&second.shape()[1..]);
        ensure!(
            (first.shape(), second.shape()[0]) == (&expected[..], self.pattern.shape()[1])
                && second.ndim() <= 2
                && [first.dtype(), working_dtype(dtype)] == [dtype; 2]
                && has_packed_rows(first)
                && has_packed_rows(second)
                && (self.kernel == Sparse::Sample || first.layout().is_contiguous()),
            Runtime,
            "the operands of a sparse product do not suit its pattern"
        );
        Ok([Meta::new(&result, dtype, second.device())?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Sparse(self.kernel)
    }

    fn pullback(&self, wanted: &[bool]) -> Pullback {
        let own = Self { kernel: self.kernel, pattern: self.pattern.clone() };
        Pullback::each(move |back, input| own.gradient(back, input))
            .reading((0..2).filter(|input| wanted[1 - input]))
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        call.multilinear(self)
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let row = &batch.inputs[1].shape()[1..];
        let [_, result] = self.shapes(row);
        if self.kernel == Sparse::Product && !batch.is_batched(0) {
            // The members share the matrix, so they go side by side as columns.
            let width = batch.size * row.iter().product::<usize>();
            let columns =
                batch.full(1)?.move_axis(0, 1).reshape([self.pattern.shape()[1], width])?;
            let products = product(&self.pattern, batch.inputs[0], &columns)?;
            return Ok([products
                .reshape([&[result[0], batch.size], row].concat())?
                .move_axis(1, 0)]
            .into());
        }
        let stacked = |input: usize| {
            let mut shape = Shape::from_slice(batch.inputs[input].shape());
            shape[0] *= batch.size;
            batch.full(input)?.reshape(shape)
        };
        let results =
            self.on(&self.pattern.block_diagonal(batch.size)?, &stacked(0)?, &stacked(1)?)?;
        Ok([results.reshape(batch.shape(&result))?].into())
    }
}
