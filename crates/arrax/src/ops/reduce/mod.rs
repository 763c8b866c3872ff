//! Reductions. Casts, masks and the last step, such as a mean's division, join the one kernel.

mod extremes;

mod fold;

mod moments;

mod over;

mod primitive;

pub(crate) use self::over::Over;

pub(super) mod functions {
    pub use super::extremes::*;

    pub use super::fold::*;

    pub use super::moments::*;
}
