//! Random numbers, with the names of `numpy.random`.
//!
//! ```
//! use arrax::random::{self, Generator};
//!
//! random::seed(0)?;
//! let noise = random::normal(0.0, 0.1, [2, 3])?;
//! assert_eq!(noise.shape(), [2, 3]);
//!
//! // A generator is a stream of its own.
//! let draw = |seed| random::uniform_with(-1, 1, 5).generator(&Generator::new(seed)).run();
//! assert_eq!(draw(7)?, draw(7)?);
//! # Ok::<(), arrax::Error>(())
//! ```
//!
//! Parameters broadcast to `size`, and decide the shape if that is `()`. Every sampler has the
//! options `device` and `generator`, and most have `dtype` and `out`. A seed gives the same numbers
//! on any number of threads, but not the numbers that NumPy gives.

mod continuous;
mod discrete;
mod generator;
mod multivariate;
mod request;
mod selection;

pub use self::{
    continuous::*, discrete::*, generator::*, multivariate::*, request::Size, selection::*,
};
