//! Linear algebra on stacks of matrices, which are the last two axes of an array.
//!
//! As in NumPy, factorisations are computed in double precision. Results are rounded to single
//! precision if all inputs have it, integers count as `float64`, and 16-bit floats are refused.
//!
//! ```
//! use arrax::{linalg, prelude::*};
//!
//! let a = array![[2.0, 1.0], [4.0, 4.0]];
//! assert_eq!(linalg::solve(&a, &array![4.0, 12.0])?, array![1.0, 2.0]);
//! assert_eq!(linalg::det(&a)?.item::<f64>()?, 4.0);
//! # Ok::<(), arrax::Error>(())
//! ```

mod decompose;
mod matrices;
mod norm;
mod primitive;
mod products;
mod rank;
mod rules;
mod solve;

pub(crate) use self::matrices::epsilon;
pub use self::{decompose::*, norm::*, products::*, rank::*, solve::*};
