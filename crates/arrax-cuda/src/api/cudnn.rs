//! cuDNN 9's convolutions, as `cudnn_graph.h`, `cudnn_ops.h` and `cudnn_cnn.h` declare them.

use std::{
    ffi::{c_char, c_int, c_void},
    sync::LazyLock,
};

use arrax_base::{DType, Result, ensure};

use super::{Handle, functions};

pub(crate) const CROSS_CORRELATION: c_int = 1;
pub(crate) const DEFAULT_MATH: c_int = 0;
pub(crate) const TENSOR_OP_MATH: c_int = 1;
pub(crate) const FMA_MATH: c_int = 3;
pub(crate) const DETERMINISTIC: c_int = 1;

/// The `cudnnDataType_t` of a floating-point dtype.
pub(crate) fn data_type(dtype: DType) -> c_int {
    match dtype {
        DType::Float64 => 1,
        DType::Float16 => 2,
        DType::BFloat16 => 9,
        _ => 0,
    }
}

/// Whether a status is `CUDNN_STATUS_NOT_SUPPORTED`, or one of its kinds.
pub(crate) fn is_declined(status: c_int) -> bool {
    status / 1000 == 3
}

/// `cudnnConvolutionFwdAlgoPerf_t`, and its two backward twins.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Candidate {
    pub algorithm: c_int,
    pub status: c_int,
    time: f32,
    memory: usize,
    pub determinism: c_int,
    math: c_int,
    reserved: [c_int; 3],
}

// The three directions differ only in which operand is the output, and that always comes last.
functions! {
    Cudnn {
        cudnnGetErrorString(c_int) -> *const c_char;
        cudnnCreate(*mut Handle);
        cudnnSetStream(Handle, Handle);
        cudnnCreateTensorDescriptor(*mut Handle);
        cudnnSetTensorNdDescriptor(Handle, c_int, c_int, *const c_int, *const c_int);
        cudnnCreateFilterDescriptor(*mut Handle);
        cudnnSetFilterNdDescriptor(Handle, c_int, c_int, c_int, *const c_int);
        cudnnCreateConvolutionDescriptor(*mut Handle);
        cudnnSetConvolutionNdDescriptor(
            Handle, c_int, *const c_int, *const c_int, *const c_int, c_int, c_int
        );
        cudnnSetConvolutionGroupCount(Handle, c_int);
        cudnnSetConvolutionMathType(Handle, c_int);
        cudnnGetConvolutionForwardAlgorithm_v7(
            Handle, Handle, Handle, Handle, Handle, c_int, *mut c_int, *mut Candidate
        );
        cudnnGetConvolutionBackwardDataAlgorithm_v7(
            Handle, Handle, Handle, Handle, Handle, c_int, *mut c_int, *mut Candidate
        );
        cudnnGetConvolutionBackwardFilterAlgorithm_v7(
            Handle, Handle, Handle, Handle, Handle, c_int, *mut c_int, *mut Candidate
        );
        cudnnGetConvolutionForwardWorkspaceSize(
            Handle, Handle, Handle, Handle, Handle, c_int, *mut usize
        );
        cudnnGetConvolutionBackwardDataWorkspaceSize(
            Handle, Handle, Handle, Handle, Handle, c_int, *mut usize
        );
        cudnnGetConvolutionBackwardFilterWorkspaceSize(
            Handle, Handle, Handle, Handle, Handle, c_int, *mut usize
        );
        cudnnConvolutionForward(
            Handle, *const c_void, Handle, u64, Handle, u64, Handle, c_int, u64, usize,
            *const c_void, Handle, u64
        );
        cudnnConvolutionBackwardData(
            Handle, *const c_void, Handle, u64, Handle, u64, Handle, c_int, u64, usize,
            *const c_void, Handle, u64
        );
        cudnnConvolutionBackwardFilter(
            Handle, *const c_void, Handle, u64, Handle, u64, Handle, c_int, u64, usize,
            *const c_void, Handle, u64
        );
    }
}

pub(crate) fn get() -> Result<&'static Cudnn> {
    static CUDNN: LazyLock<Result<Cudnn>> =
        LazyLock::new(|| Cudnn::new(super::find("cuDNN", "cudnn", |_| "libcudnn.so.9".into())?));
    CUDNN.as_ref().map_err(Clone::clone)
}

impl Cudnn {
    pub fn check(&self, status: c_int) -> Result<()> {
        // SAFETY: the library gives a static string.
        let description = || unsafe { super::text((self.cudnnGetErrorString)(status)) };
        ensure!(status == 0, Runtime, "cuDNN failed: {} (error {status})", description());
        Ok(())
    }
}
