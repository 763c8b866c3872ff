//! Runs arrax's [kernels](arrax_base::kernel) on NVIDIA GPUs.
//!
//! NVIDIA's libraries are loaded when they are first needed, so one build serves machines with and
//! without a GPU.

use std::ffi::c_int;

/// The number of GPUs that the driver offers: 0 if there is no driver.
pub fn count() -> usize {
    // SAFETY: the library is NVIDIA's driver, and these are its functions' signatures.
    let ask = || unsafe {
        let driver = libloading::Library::new("libcuda.so.1").ok()?;
        let init = *driver.get::<unsafe extern "C" fn(u32) -> c_int>("cuInit").ok()?;
        let get =
            *driver.get::<unsafe extern "C" fn(*mut c_int) -> c_int>("cuDeviceGetCount").ok()?;
        std::mem::forget(driver);
        let mut count = 0;
        (init(0) == 0 && get(&raw mut count) == 0).then_some(count as usize)
    };
    ask().unwrap_or(0)
}
