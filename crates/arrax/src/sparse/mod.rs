//! Arrays that store only some of their elements. The others are zero.
//!
//! A sparse array is an [`Array`](crate::Array) like any other, with views, writes and gradients.
//! Products, sums, picks of rows and functions that keep zero cost as much as what is stored. Any
//! other operator works on a dense copy, and refuses if that would not fit.
//!
//! ```
//! use arrax::{prelude::*, sparse::{self, SType}};
//!
//! let (data, indices, indptr) = (array![1.0, 2.0, 3.0], array![0, 3, 3], array![0, 2, 3]);
//! let x = sparse::csr_matrix((&data, &indices, &indptr), [2, 1_000_000])?;
//! assert_eq!((&x * 2)?.stype(), SType::Csr);
//!
//! let w = ones(1_000_000, None)?;
//! w.attach_grad_as(GradReq::Write, SType::RowSparse)?;
//! autograd::record(|| matmul(&x, &w)?.sum(..))?.backward()?;
//! let gradient = w.grad().unwrap();
//! assert_eq!((gradient.indices()?, gradient.data()?), (array![0_i64, 3], array![1.0, 5.0]));
//! w.sub_assign((&gradient * 0.1)?)?; // Touches two elements.
//! # Ok::<(), arrax::Error>(())
//! ```

mod create;
pub(crate) mod elementwise;
pub(crate) mod gradient;
mod groups;
mod members;
mod pair;
mod parts;
mod pattern;
pub(crate) mod pick;
mod primitive;
pub(crate) mod product;
pub(crate) mod reduce;
mod storage;
mod view;
pub(crate) mod write;

pub use self::{create::*, members::*, pick::functions::*, product::functions::*};
pub(crate) use self::{
    parts::Parts,
    pattern::{Pattern, entry_rows},
    view::{any, with_dense},
};
use crate::table::keywords;

keywords! {
    /// How an array stores its elements.
    pub enum SType {
        /// All of them.
        Default = "default",
        /// Compressed sparse rows: some elements of a matrix, row by row, each with its column.
        Csr = "csr",
        /// Some subarrays along the first axis, each with its index.
        RowSparse = "row_sparse",
    }
}

impl std::fmt::Display for SType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Default => "default",
            Self::Csr => "csr",
            Self::RowSparse => "row_sparse",
        })
    }
}
