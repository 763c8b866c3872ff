//! Reductions. Casts, masks and the last step, such as a mean's division, join the one kernel.

mod extremes;
mod fold;
mod moments;
mod nan;
mod over;
mod primitive;

pub(crate) use self::over::Over;

/// A function of one term that joins a reduction's kernel.
type Mapping = for<'e> fn(super::elementwise::Term<'e>) -> super::elementwise::Term<'e>;

pub(super) mod functions {
    pub use super::extremes::*;
    pub use super::fold::*;
    pub use super::moments::*;
    pub use super::nan::*;
}
