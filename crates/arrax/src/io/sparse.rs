//! Sparse arrays as the dense ones that files store them in.

use std::fmt;

use crate::{Array, Result, bail};

/// How an array's elements are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SType {
    Default,
    RowSparse,
    Csr,
}

impl fmt::Display for SType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["default", "row_sparse", "csr"][*self as usize])
    }
}

/// The parts of a sparse array, or where to find them.
pub(super) struct Sparse<Part> {
    pub stype: SType,
    pub shape: Vec<usize>,
    pub data: Part,
    pub indices: Part,
    /// Only CSR has it.
    pub indptr: Option<Part>,
}

impl<Part> Sparse<Part> {
    pub fn try_map<T>(&self, mut convert: impl FnMut(&Part) -> Result<T>) -> Result<Sparse<T>> {
        Ok(Sparse {
            stype: self.stype,
            shape: self.shape.clone(),
            data: convert(&self.data)?,
            indices: convert(&self.indices)?,
            indptr: self.indptr.as_ref().map(convert).transpose()?,
        })
    }
}

impl Sparse<Array> {
    /// The parts of an array, unless it is dense.
    pub fn of(_array: &Array) -> Result<Option<Self>> {
        Ok(None)
    }

    pub fn assemble(self) -> Result<Array> {
        bail!(Value, "{} arrays are not supported", self.stype)
    }
}
