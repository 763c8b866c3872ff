//! Devices, and the one that new arrays go to.

use std::{
    cell::Cell,
    fmt,
    marker::PhantomData,
    num::NonZeroU8,
    str::FromStr,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use arrax_cuda::Gpu;

use crate::{Error, Result, error};

/// Where an array's elements live. The [default](Self::default) is the thread's current device.
///
/// Arrays in host memory mix freely. Any other mixture is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// Host memory.
    Cpu,
    /// Host memory under another name, on which a program for several devices can be tried.
    OtherCpu(NonZeroU8),
    /// Host memory that a GPU copies to and from at full speed. Without a GPU it is ordinary memory.
    Pinned,
    /// The NVIDIA GPU with this number.
    Cuda(u8),
    /// Nowhere: arrays have a shape and a dtype but no data, and operators only infer those.
    Meta,
}

thread_local!(static CURRENT: Cell<Device> = const { Cell::new(Device::Cpu) });

/// Lets a program that knows only the CPU skip all that concerns devices.
static HAS_LEFT_CPU: AtomicBool = AtomicBool::new(false);

/// Whether any device but the CPU has been current, or has held an array.
#[inline]
pub(crate) fn are_several() -> bool {
    HAS_LEFT_CPU.load(Relaxed)
}

impl Device {
    /// Whether the CPU holds the elements and computes with them.
    #[inline]
    pub fn is_host(self) -> bool {
        matches!(self, Self::Cpu | Self::OtherCpu(_) | Self::Pinned)
    }

    /// Makes this the thread's current device, until the result is dropped.
    ///
    /// ```
    /// # use arrax::prelude::*;
    /// let _scope = Device::Meta.enter();
    /// assert_eq!(arange(3)?.device(), Device::Meta);
    /// # Ok::<(), arrax::Error>(())
    /// ```
    pub fn enter(self) -> DeviceScope {
        self.note_use();
        DeviceScope { earlier: CURRENT.replace(self), _thread: PhantomData }
    }

    /// The GPU that this is, if it is one, or an error that says what is missing.
    #[inline]
    pub fn gpu(self) -> Result<Option<&'static Gpu>> {
        if let Self::Cuda(number) = self { Gpu::get(number).map(Some) } else { Ok(None) }
    }

    /// Waits for the work that has been queued on the device. The CPU queues none.
    pub fn wait(self) -> Result<()> {
        self.gpu()?.map_or(Ok(()), Gpu::wait)
    }

    pub(crate) fn note_use(self) {
        if self != Self::Cpu {
            HAS_LEFT_CPU.store(true, Relaxed);
        }
    }

    /// Whether one kernel can take arrays on both devices.
    #[inline]
    pub(crate) fn mixes_with(self, other: Self) -> bool {
        self == other || (self.is_host() && other.is_host())
    }

    pub(crate) fn cpu(number: u8) -> Self {
        NonZeroU8::new(number).map_or(Self::Cpu, Self::OtherCpu)
    }
}

impl Default for Device {
    #[inline]
    fn default() -> Self {
        if are_several() { CURRENT.get() } else { Self::Cpu }
    }
}

/// Keeps a device [current](Device::enter).
#[must_use]
pub struct DeviceScope {
    earlier: Device,
    _thread: PhantomData<*const ()>,
}

impl Drop for DeviceScope {
    fn drop(&mut self) {
        CURRENT.set(self.earlier);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::OtherCpu(number) => write!(f, "cpu:{number}"),
            Self::Pinned => f.write_str("cpu_pinned"),
            Self::Cuda(number) => write!(f, "cuda:{number}"),
            Self::Meta => f.write_str("meta"),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let (kind, number) = name.split_once(':').unwrap_or((name, "0"));
        match (kind, number.parse()) {
            ("cpu", Ok(number)) => Ok(Self::cpu(number)),
            ("cuda", Ok(number)) => Ok(Self::Cuda(number)),
            ("cpu_pinned", Ok(0)) => Ok(Self::Pinned),
            ("meta", Ok(0)) => Ok(Self::Meta),
            _ => Err(error!(
                Value,
                "device {name:?} is not one of \"cpu\", \"cuda\", \"cpu_pinned\" and \"meta\"; the \
                 first two may have a number below 256, as in \"cuda:1\""
            )),
        }
    }
}
