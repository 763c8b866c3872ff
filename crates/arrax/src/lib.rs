#![doc = include_str!("front_page.md")]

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
pub use arrax_cpu::{empty_host_cache, instruction_set, thread_count, use_one_thread};
pub use arrax_cuda::{Gpu, set_package_folders};
use arrax_macros::op;

pub use crate::{
    args::*,
    array::{Array, Loan, Nested, print::*},
    device::{Device, DeviceScope},
    dispatch::{
        Blocking,
        interrupt::{Interruption, set_interrupt_hook},
        observe::set_locator,
        set_blocking_hook,
    },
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

/// Runs the Rust in the manual with the doctests.
#[cfg(all(doctest, feature = "ndarray"))]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/files.md")]
#[doc = include_str!("../../../docs/random.md")]
#[doc = include_str!("../../../docs/start.md")]
struct Manual;
