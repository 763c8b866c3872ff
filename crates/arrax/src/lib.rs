//! NumPy arrays with gradients.
//!
//! ```
//! use arrax::prelude::*;
//!
//! let x = arange(12)?.reshape([3, 4])?;
//! x.get(s![.., 1..;2])?.fill(0)?; // A view: x changes.
//! let y = (roll(&x, 1, 0)? * 0.5)?.sum(0)?;
//! assert_eq!(y, array![6.0, 0.0, 9.0, 0.0]);
//!
//! // Rarely used arguments are set on the `_with` form of an operator.
//! assert_eq!(x.sum_with(1).keepdims(true).run()?.shape(), [3, 1]);
//! // Bad input is an error, never a panic.
//! assert!(x.reshape([5, -1]).is_err());
//! # Ok::<(), arrax::Error>(())
//! ```
//!
//! The functions at the top level have NumPy's names and meaning. [`npx`] holds what NumPy lacks,
//! and [`autograd`] takes gradients.

mod args;
mod array;
mod autodiff;
mod device;
mod dispatch;
pub mod io;
pub mod jit;
pub mod nn;
mod ops;
pub mod profile;
pub mod sparse;
pub mod table;
pub mod transform;

pub use arrax_base::{
    Casting, Complex32, Complex64, DType, Element, Error, ErrorKind, Kind, Layout, Result, Scalar,
    Slice, bf16, f16, layout::MAX_RANK,
};
use arrax_base::{bail, ensure, error};
pub use arrax_cpu::{instruction_set, thread_count, use_one_thread};
pub use arrax_cuda::{Gpu, set_package_folders};
use arrax_macros::op;

pub use crate::{
    args::*,
    array::{Array, Loan, Nested, print::*},
    device::{Device, DeviceScope},
    dispatch::{Blocking, observe::set_locator, set_blocking_hook},
    jit::jit,
    ops::*,
};

/// Gradients by recording.
pub mod autograd {
    pub use crate::autodiff::tape::{
        GradReq, Head, Recording, Training, backward, grad, is_recording, is_training, pause,
        record,
    };
    pub use crate::transform::nan::{DetectNan, is_detecting};
}

/// The array, its operators and its macros.
pub mod prelude {
    pub use crate::{
        Array, DType, Device, Order, array,
        autograd::{self, GradReq},
        jit::jit,
        ops::*,
        s,
        transform::{self, checkpoint, grad, hessian, jacobian, jvp, value_and_grad, vjp, vmap},
    };
}
