//! What every part of arrax agrees on: dtypes, scalars, layouts, errors, and the
//! [kernels](kernel) that a device can be asked to run.

#![forbid(unsafe_code)]

mod dtype;
mod element;
mod error;
pub mod kernel;
pub mod layout;
mod scalar;

pub use dtype::{Casting, DType, Kind, Kinds};
pub use element::Element;
pub use error::{Error, ErrorKind, Result};
pub use half::{bf16, f16};
pub use layout::{Layout, Shape, Slice, Strides, Tuple};
pub use num_complex::{Complex32, Complex64};
pub use scalar::Scalar;
