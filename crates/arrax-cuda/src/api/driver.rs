//! The driver API, as `cuda.h` declares it.

use std::{
    ffi::{c_char, c_int, c_uint, c_void},
    path::Path,
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use arrax_base::{Result, ensure, error};

use super::{Handle, functions};

pub(crate) const OUT_OF_MEMORY: c_int = 2;
pub(crate) const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];
pub(crate) const STREAM_NON_BLOCKING: c_uint = 1;
pub(crate) const EVENT_DISABLE_TIMING: c_uint = 2;
pub(crate) const HOST_ALLOC_PORTABLE: c_uint = 1;
pub(crate) const CAPTURE_MODE_RELAXED: c_int = 2;

/// The first that takes more than 4 KB of parameters for a kernel.
const OLDEST_VERSION: c_int = 12010;

functions! {
    Functions {
        cuInit(c_uint);
        cuDriverGetVersion(*mut c_int);
        cuGetErrorString(c_int, *mut *const c_char);
        cuDeviceGetCount(*mut c_int);
        cuDeviceGet(*mut c_int, c_int);
        cuDeviceGetAttribute(*mut c_int, c_int, c_int);
        cuDevicePrimaryCtxRetain(*mut Handle, c_int);
        cuCtxPushCurrent_v2(Handle);
        cuCtxPopCurrent_v2(*mut Handle);
        cuCtxSynchronize();
        cuMemGetInfo_v2(*mut usize, *mut usize);
        cuMemAlloc_v2(*mut u64, usize);
        cuMemFree_v2(u64);
        cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
        cuMemFreeHost(*mut c_void);
        cuMemsetD8Async(u64, u8, usize, Handle);
        cuMemcpyHtoDAsync_v2(u64, *const u8, usize, Handle);
        cuMemcpyDtoHAsync_v2(*mut u8, u64, usize, Handle);
        cuMemcpyPeerAsync(u64, Handle, u64, Handle, usize, Handle);
        cuStreamCreate(*mut Handle, c_uint);
        cuStreamSynchronize(Handle);
        cuStreamWaitEvent(Handle, Handle, c_uint);
        cuEventCreate(*mut Handle, c_uint);
        cuEventRecord(Handle, Handle);
        cuModuleLoadData(*mut Handle, *const u8);
        cuModuleGetFunction(*mut Handle, Handle, *const c_char);
        cuLaunchKernel(
            Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
            *mut *mut c_void, *mut *mut c_void
        );
        cuStreamBeginCapture_v2(Handle, c_int);
        cuStreamEndCapture(Handle, *mut Handle);
        cuGraphInstantiateWithFlags(*mut Handle, Handle, u64);
        cuGraphLaunch(Handle, Handle);
        cuGraphDestroy(Handle);
        cuGraphExecDestroy(Handle);
    }
}

/// The driver, once it has started.
pub(crate) struct Driver {
    pub api: Functions,
    /// A thousand times the major version of CUDA that it runs, plus ten times the minor.
    pub version: c_int,
    pub gpu_count: usize,
}

/// Calls a function of the driver, and turns its status into a result. It is unsafe.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $driver.check(stringify!($name), ($driver.api.$name)($($argument),*))
    };
}
pub(crate) use call;

static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// Whether this process was forked from one that had started the driver. It has then lost its GPUs
/// and its pinned memory, and none of the locks that guard those may be taken.
#[inline]
pub fn is_forked() -> bool {
    IS_FORKED.load(Relaxed)
}

/// The driver, or an error that says why there is none.
pub(crate) fn get() -> Result<&'static Driver> {
    static DRIVER: LazyLock<Result<Driver>> = LazyLock::new(Driver::start);
    ensure!(
        !is_forked(),
        Runtime,
        "CUDA cannot be used in a process that was forked after CUDA had started; start the \
         process by \"spawn\""
    );
    DRIVER.as_ref().map_err(Clone::clone)
}

impl Driver {
    fn start() -> Result<Self> {
        ensure!(
            cfg!(target_os = "linux"),
            Runtime,
            "there is no GPU: arrax uses them on Linux only"
        );
        let library = super::open(Path::new("libcuda.so.1")).map_err(|why| {
            error!(Runtime, "there is no GPU: NVIDIA's driver is missing ({why})")
        })?;
        #[cfg(unix)]
        {
            extern "C" fn in_child() {
                IS_FORKED.store(true, Relaxed);
            }
            // SAFETY: the handler only stores to an atomic.
            unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        }
        let driver = Self { api: Functions::new(library)?, version: 0, gpu_count: 0 };
        let (mut version, mut count) = (0, 0);
        // SAFETY: the pointers are to live integers.
        unsafe {
            call!(driver, cuInit(0))?;
            call!(driver, cuDriverGetVersion(&raw mut version))?;
            call!(driver, cuDeviceGetCount(&raw mut count))?;
        }
        ensure!(
            version >= OLDEST_VERSION,
            Runtime,
            "NVIDIA's driver runs CUDA {}.{}, and 12.1 is needed",
            version / 1000,
            version % 1000 / 10
        );
        Ok(Self { version, gpu_count: count as usize, ..driver })
    }

    #[inline]
    pub fn check(&self, function: &str, status: c_int) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.failure(function, status)) }
    }

    #[cold]
    fn failure(&self, function: &str, status: c_int) -> arrax_base::Error {
        let mut description = std::ptr::null();
        // SAFETY: the driver gives a static string, or null.
        let description = unsafe {
            (self.api.cuGetErrorString)(status, &raw mut description);
            super::text(description)
        };
        match status {
            OUT_OF_MEMORY => error!(Memory, "CUDA's {function} failed: {description}"),
            _ => error!(Runtime, "CUDA's {function} failed: {description} (error {status})"),
        }
    }
}
