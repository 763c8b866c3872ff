//! All that is peculiar to MXNet: its operator names and string parameters, its dialect, and
//! its exported models.
//!
//! ```
//! use arrax::array;
//! use arrax_mxnet::{Attributes, operators};
//!
//! let reshape = operators::find("Reshape").unwrap();
//! let attributes = Attributes::from([("shape", "(0, -1)")]);
//! let results = reshape.invoke(&[array![[[1, 2], [3, 4]]]], &attributes)?;
//! assert_eq!(results, [array![[1, 2, 3, 4]]]);
//! # Ok::<(), arrax::Error>(())
//! ```

#![forbid(unsafe_code)]

mod attributes;
pub mod dialect;
pub mod operators;
pub mod symbol;

pub use attributes::Attributes;
