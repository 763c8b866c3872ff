//! Naming devices, and asking about them.

use crate::{Device, Gpu, Result, dispatch, error, op};

fn number(device_id: isize) -> Result<u8> {
    let refusal = |_| error!(Value, "`device_id` must be from 0 to 255, not {device_id}");
    u8::try_from(device_id).map_err(refusal)
}

/// The CPU. Other numbers than 0 give other names for it, to try a program for several devices on.
#[op]
pub fn cpu(#[default(0_isize)] device_id: isize) -> Result<Device> {
    number(device_id).map(Device::cpu)
}

/// An NVIDIA GPU. Whether it exists is found out when an array is put on it.
#[op]
pub fn gpu(#[default(0_isize)] device_id: isize) -> Result<Device> {
    number(device_id).map(Device::Cuda)
}

/// Page-locked host memory. The same memory serves every GPU, whichever `device_id` names.
#[op]
pub fn cpu_pinned(#[default(0_isize)] device_id: isize) -> Result<Device> {
    number(device_id).map(|_| Device::Pinned)
}

/// The device that new arrays go to on this thread, unless another is named.
#[op(alias = "current_context")]
pub fn current_device() -> Result<Device> {
    Ok(Device::default())
}

/// The number of NVIDIA GPUs that can be used: 0 without a driver.
#[op]
pub fn num_gpus() -> Result<usize> {
    Ok(arrax_cuda::count())
}

/// Waits for all work that has been queued on any device. The CPU queues none.
#[op]
pub fn waitall() -> Result<()> {
    dispatch::blocking(arrax_cuda::wait_for_all)
}

/// The bytes of a GPU's memory that are free, and all of them. What is cached for reuse is not free.
#[op]
pub fn gpu_memory_info(#[default(0_isize)] device_id: isize) -> Result<(usize, usize)> {
    Gpu::get(number(device_id)?)?.memory_info()
}

/// Hands back the memory that a device has cached for reuse, for other programs to have.
#[op]
pub fn empty_cache(#[default] device: Option<Device>) -> Result<()> {
    match device.unwrap_or_default().gpu()? {
        Some(gpu) => dispatch::blocking(|| gpu.empty_cache())?,
        None => arrax_cpu::empty_host_cache(),
    }
    Ok(())
}

/// Lets GPUs round the factors of `float32` matrix products and convolutions to TF32, or forbids it.
///
/// TF32 has 10 bits of fraction and runs on tensor cores. It is forbidden until it is asked for.
/// The setting holds for the whole process, and the earlier one is returned.
#[op]
pub fn allow_tf32(#[default(true)] allowed: bool) -> Result<bool> {
    Ok(arrax_cuda::allow_tf32(allowed))
}
