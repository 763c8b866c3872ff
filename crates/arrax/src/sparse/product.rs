//! Matrix products with a sparse factor. An element that is not stored takes no part in them.

use arrax_base::kernel::Sparse;

use super::{
    Parts, Pattern, SType,
    groups::{host_zeros, pick},
    pair,
    parts::check_shape,
    pattern::element_keys,
    primitive::{
        has_packed_rows, product, transposed_by_vector, transposed_product, working_dtype,
    },
};
use crate::{Array, DType, Device, Result, ascontiguousarray, positions};

/// The most terms that a product of two CSR matrices holds at once, unless one row has more. They
/// are sorted while they are in the cache.
const MAX_TERMS: usize = 1 << 16;

/// The most terms that the kernel for such a product is given room for at once.
const MAX_KERNEL_TERMS: usize = 1 << 24;

/// `a @ b` in `dtype`, for shapes that match, unless neither is a sparse matrix.
///
/// Two CSR matrices give another. A result whose rows are mostly zero is row-sparse.
#[cold]
pub(crate) fn matmul(a: &Array, b: &Array, dtype: DType) -> Result<Option<Array>> {
    if [a.stype(), b.stype()] == [SType::Csr; 2]
        && let (Some(a), Some(b)) = (Parts::for_kernel(a)?, Parts::for_kernel(b)?)
    {
        check_shape(SType::Csr, &[a.shape()[0], b.shape()[1]], dtype)?;
        let cast = |Parts { pattern, values, .. }, dtype| {
            values.cast(dtype).map(|values| Parts::new(pattern, values))
        };
        let [a, b] = [a, b].map(|parts| cast(cast(parts, dtype)?, dtype.computed()));
        return cast(csr_by_csr(&a?, &b?)?, dtype)?.into_array().map(Some);
    }
    let (factor, other, axis) = match Factor::of(a)? {
        Some(left) => (left, b, b.ndim().saturating_sub(2)),
        None if let Some(right) = Factor::of(b)? => (right.transposed(), a, a.ndim() - 1),
        None => return Ok(None),
    };
    let other = other.move_axis(axis, 0);
    if axis == 0 && other.ndim() <= 2 {
        return factor.times(&other, dtype).map(Some);
    }
    let (inner, rest) = (other.shape()[0], &other.shape()[1..]);
    let result =
        factor.times(&other.reshape([inner, rest.iter().product()])?, dtype)?.to_dense()?;
    let result = result.reshape([&result.shape()[..1], rest].concat())?;
    ascontiguousarray(result.move_axis(0, axis), None).map(Some)
}

/// A sparse matrix, or the transpose of one.
struct Factor {
    parts: Parts,
    is_transposed: bool,
}

impl Factor {
    fn of(matrix: &Array) -> Result<Option<Self>> {
        let Some(whole) = matrix.stored().filter(|_| matrix.ndim() == 2) else { return Ok(None) };
        let transpose = matrix.t();
        let is_transposed =
            whole.rows_that_are(matrix).is_none() && whole.rows_that_are(&transpose).is_some();
        let parts = Parts::for_kernel(if is_transposed { &transpose } else { matrix })?;
        Ok(parts.map(|parts| Self { parts, is_transposed }))
    }

    fn transposed(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }

    /// The product with a vector or a matrix.
    fn times(&self, other: &Array, dtype: DType) -> Result<Array> {
        let (pattern, values) = (&self.parts.pattern, self.parts.values.cast(dtype)?);
        let working = |x: &Array| x.cast(dtype)?.cast(working_dtype(dtype));
        let (rows, indices) = match (pattern.stype(), self.is_transposed) {
            (SType::Csr, false) => {
                let (pattern, other) = with_needed_rows(pattern, other, dtype)?;
                return product(&pattern, &working(&values)?, &working(&other)?)?.cast(dtype);
            }
            (SType::Csr, true) => {
                let (values, other) = (working(&values)?, working(other)?);
                if let Some(sums) = transposed_by_vector(pattern, &values, &other)? {
                    return sums.cast(dtype);
                }
                transposed_product(pattern, &values, &other)?
            }
            (_, false) => (crate::matmul(&values, &other.cast(dtype)?)?, pattern.indices().clone()),
            (_, true) => {
                let needed = other.take(pattern.indices(), 0)?.to_dense()?;
                return crate::matmul(&values.t(), &needed.cast(dtype)?);
            }
        };
        let shape =
            [&[pattern.shape()[usize::from(self.is_transposed)]], &other.shape()[1..]].concat();
        Parts::new(Pattern::new(&shape, indices, None), rows.cast(dtype)?).into_array()
    }
}

/// Spares the conversion of a large table, of which few rows are read, by picking those first.
fn with_needed_rows(pattern: &Pattern, table: &Array, dtype: DType) -> Result<(Pattern, Array)> {
    let is_ready = [dtype, working_dtype(dtype)] == [table.dtype(); 2] && has_packed_rows(table);
    if is_ready || pattern.len() >= table.shape()[0] {
        return Ok((pattern.clone(), table.clone()));
    }
    let (shape, indptr) = ([pattern.shape()[0], pattern.len()], pattern.indptr().clone());
    let renumbered = Pattern::new(&shape, positions(pattern.len(), Device::Cpu)?, Some(indptr));
    Ok((renumbered, table.take(pattern.indices(), 0)?))
}

/// Multiplies a block of rows at a time, so that memory grows with the result and not its terms.
fn csr_by_csr(a: &Parts, b: &Parts) -> Result<Parts> {
    let lengths = b.pattern.extents_of(a.pattern.indices())?.1;
    let before = crate::concatenate([host_zeros(&[1], DType::Int64)?, lengths.cumsum(0)?], 0)?;
    let before = pick(&before, a.pattern.indptr())?;
    let (terms_before, [height, columns]) = (before.to_vec::<u64>()?, [a.shape()[0], b.shape()[1]]);
    let has_kernel = pair::suits([a, b]) && columns as u64 <= terms_before[height];
    let most = if has_kernel { MAX_KERNEL_TERMS } else { MAX_TERMS } as u64;
    let (mut blocks, mut start) = (Vec::new(), 0);
    loop {
        let fitting = terms_before.partition_point(|&terms| terms <= terms_before[start] + most);
        let end = (fitting - 1).max(start + 1).min(height);
        let rows = a.rows(start..end)?;
        blocks.push(if has_kernel {
            let room = (before.narrow(0, start, end - start + 1) - terms_before[start] as usize)?;
            pair::run(Sparse::Matmul { columns }, [&rows, b], &room)?
        } else {
            summed_terms(&rows, b)?
        });
        if end == height {
            return if start == 0 { Ok(blocks.swap_remove(0)) } else { Parts::stacked(&blocks) };
        }
        start = end;
    }
}

/// Lists every term of the product, and sums those of each element.
fn summed_terms(a: &Parts, b: &Parts) -> Result<Parts> {
    let shape = [a.shape()[0], b.shape()[1]];
    let (terms, of_b) = b.pattern.picked_rows(a.pattern.indices())?;
    let of_a = &terms.coordinates()?[0];
    let keys = element_keys(&pick(&a.pattern.coordinates()?[0], of_a)?, terms.indices(), shape[1])?;
    let values = (pick(&a.values, of_a)? * pick(&b.values, &of_b)?)?;
    Parts::summed(SType::Csr, &shape, keys, &values)
}

pub(super) mod functions {
    use arrax_base::Tuple;

    use crate::{Array, Result, ensure, op, sparse::SType};

    /// The product of two matrices or vectors of any storage type, either of them transposed.
    ///
    /// The result has the storage type `forward_stype`. By default it is row-sparse for a
    /// transposed CSR matrix times a dense array, and otherwise as [`matmul`](crate::matmul)'s is.
    ///
    /// ```
    /// # use arrax::{prelude::*, sparse::{self, SType}};
    /// let x = array![[0, 2, 0]].tostype(SType::Csr)?;
    /// let y = sparse::dot_with(&x, &array![[1, 5]]).transpose_a(true).run()?;
    /// assert_eq!((y.indices()?, y.data()?), (array![1_i64], array![[2, 10]]));
    /// # Ok::<(), arrax::Error>(())
    /// ```
    #[op]
    pub fn dot(
        lhs: &Array,
        rhs: &Array,
        #[option(false)] transpose_a: bool,
        #[option(false)] transpose_b: bool,
        #[option] forward_stype: Option<SType>,
    ) -> Result<Array> {
        let [a, b] = [(lhs, transpose_a), (rhs, transpose_b)]
            .map(|(x, is_transposed)| if is_transposed { x.t() } else { x.clone() });
        let is_matrix = |x: &Array| (1..=2).contains(&x.ndim());
        ensure!(
            is_matrix(&a) && is_matrix(&b) && a.shape().last() == b.shape().first(),
            Value,
            "shapes {} and {} are not of matrices or vectors with an inner axis in common",
            Tuple(a.shape()),
            Tuple(b.shape())
        );
        let product = super::matmul(&a, &b, a.dtype().promote(b.dtype()))?;
        let product = product.map_or_else(|| crate::matmul(&a, &b), Ok)?;
        let stype = forward_stype.unwrap_or(match (lhs.stype(), rhs.stype()) {
            (SType::Csr, SType::Csr) => SType::Csr,
            (SType::Csr, _) if transpose_a => SType::RowSparse,
            _ => SType::Default,
        });
        if product.stype() == stype { Ok(product) } else { product.tostype(stype) }
    }
}
