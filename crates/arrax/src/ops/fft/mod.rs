//! Discrete Fourier transforms, with the names of `numpy.fft`.
//!
//! ```
//! use arrax::prelude::*;
//!
//! let signal = array![1.0, 2.0, 3.0, 4.0];
//! let spectrum = fft::rfft(&signal)?;
//! assert_eq!(real(&spectrum)?, array![10.0, -2.0, -2.0]);
//! assert_eq!(fft::irfft(&spectrum)?, signal);
//! # Ok::<(), arrax::Error>(())
//! ```
//!
//! Any length takes `O(n log n)` time. Single precision stays single, and integers become double.

mod frequencies;
mod primitive;
mod transforms;

pub use self::{frequencies::*, transforms::*};
