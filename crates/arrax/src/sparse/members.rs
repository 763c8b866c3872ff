//! What an array says about its storage.

use super::{Parts, SType};
use crate::{Array, DType, Order, Result, ensure, error, op};

/// A copy of the array under a storage type: "default", "csr" or "row_sparse".
///
/// Zeros of a dense array are not stored; for "row_sparse", rows of them.
///
/// ```
/// # use arrax::{prelude::*, sparse::SType};
/// let x = array![[0, 7], [0, 0]].tostype(SType::Csr)?;
/// assert_eq!((x.data()?, x.indices()?), (array![7], array![1_i64]));
/// # Ok::<(), arrax::Error>(())
/// ```
#[op(method)]
pub fn tostype(a: &Array, stype: SType) -> Result<Array> {
    if stype != SType::Default {
        return Parts::copy_of(a, stype, a.dtype())?.into_array();
    }
    let dense = a.to_dense()?;
    let is_new = a.is_sparse() && dense.base().is_none();
    if is_new { Ok(dense) } else { dense.astype_with(a.dtype()).order(Order::C).run() }
}

impl Parts {
    /// New parts with the elements of any array.
    pub(super) fn copy_of(array: &Array, stype: SType, dtype: DType) -> Result<Self> {
        crate::jit::recorder::decline_sparse()?;
        match Self::for_kernel(array)? {
            Some(parts) => parts.stored_as(stype)?.converted(dtype),
            None => Self::of_dense(&array.to_dense()?.cast(dtype)?, stype),
        }
    }
}

impl Array {
    /// How the array stores its elements.
    ///
    /// Consecutive rows of a sparse array have its type, as does every view of a CSR matrix that
    /// is a matrix and no broadcast. Operators take any other view as a dense array.
    pub fn stype(&self) -> SType {
        self.stored().map_or(SType::Default, |whole| whole.stype_of(self))
    }

    /// The stored values of a sparse array: a vector for CSR, and otherwise the stored rows.
    ///
    /// They share the array's memory until a write changes which elements it stores. For a view
    /// that is not of consecutive rows they are a read-only copy.
    pub fn data(&self) -> Result<Self> {
        let values = self.parts("data")?.values;
        let is_shared = self.stored().is_some_and(|whole| whole.rows_that_are(self).is_some());
        Ok(if is_shared && self.is_writable() { values } else { values.read_only() })
    }

    /// A read-only copy, as `int64`, of the column of each stored element of a CSR matrix, or of
    /// the index of each stored row of a row-sparse array. They increase, within a row for CSR.
    pub fn indices(&self) -> Result<Self> {
        Ok(self.parts("indices")?.pattern.indices().copy()?.read_only())
    }

    /// A read-only copy, as `int64`, of where each row of a CSR matrix starts among the stored
    /// elements, and of where the last one ends.
    pub fn indptr(&self) -> Result<Self> {
        let parts = self.parts("indptr")?;
        ensure!(parts.stype() == SType::Csr, Type, "a row_sparse array has no `indptr`");
        Ok(parts.pattern.indptr().copy()?.read_only())
    }

    /// The number of elements that a sparse array stores, zeros among them too.
    pub fn nnz(&self) -> Result<usize> {
        Ok(self.parts("nnz")?.values.size())
    }

    pub(super) fn read_only(&self) -> Self {
        self.view_as(self.layout().clone(), self.dtype(), false)
    }

    fn parts(&self, member: &str) -> Result<Parts> {
        Parts::of(self)?.ok_or_else(|| error!(Type, "a dense array has no `{member}`"))
    }
}
