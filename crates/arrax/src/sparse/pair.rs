//! One CSR matrix from two in a single kernel, where no transform follows them.

use arrax_base::kernel::{Kernel, Sparse};

use super::{Parts, Pattern, SType};
use crate::{Array, DType, Device, Result, array::Meta, ascontiguousarray, dispatch};

/// Whether [`run`] takes these. An observer would read the room that the kernel leaves unwritten.
pub(super) fn suits(pair: [&Parts; 2]) -> bool {
    let dtype = pair[0].values.dtype();
    let is_plain = |parts: &&Parts| {
        (parts.stype(), parts.values.dtype()) == (SType::Csr, dtype) && parts.values.is_ordinary()
    };
    matches!(dtype, DType::Float32 | DType::Float64) && pair.iter().all(is_plain)
}

/// Runs [`Sparse::Elementwise`] or [`Sparse::Matmul`]. `room` is an `indptr` whose rows are no
/// shorter than the result's.
pub(super) fn run(kernel: Sparse, [a, b]: [&Parts; 2], room: &Array) -> Result<Parts> {
    let shape = [a.shape()[0], b.shape()[1]];
    let total = |indptr: &Array| indptr.select(0, shape[0]).item::<u64>().map(|end| end as usize);
    let vector = |length, dtype| Array::uninit(Meta::new(&[length], dtype, Device::Cpu)?);
    let most = total(room)?;
    let outputs = [
        vector(most, a.values.dtype())?,
        vector(most, DType::Int64)?,
        vector(shape[0] + 1, DType::Int64)?,
    ];
    let (left, right) = (ascontiguousarray(&a.values, None)?, ascontiguousarray(&b.values, None)?);
    let (a, b) = (&a.pattern, &b.pattern);
    let inputs = [&left, a.indices(), a.indptr(), &right, b.indices(), b.indptr(), room];
    dispatch::launch(Kernel::Sparse(kernel), &inputs, &outputs)?;

    let [values, indices, indptr] = outputs;
    let count = total(&indptr)?;
    let pattern = Pattern::new(&shape, trimmed(&indices, count)?, Some(indptr));
    Ok(Parts::new(pattern, trimmed(&values, count)?))
}

/// The start of a new vector, copied unless little of its memory would stay unused. It is
/// nobody's view, so the rest cannot be reached through it.
pub(super) fn trimmed(vector: &Array, count: usize) -> Result<Array> {
    let start = vector.narrow(0, 0, count).untracked();
    if count < vector.size() - vector.size() / 8 { start.copy() } else { Ok(start) }
}
