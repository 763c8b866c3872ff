//! A GPU, as the rest of arrax sees it.

use std::{ffi::c_void, sync::OnceLock};

use arrax_base::{Result, ensure, kernel::Kernel};
use parking_lot::Mutex;

use crate::{
    Operand,
    api::{
        Handle,
        driver::{self, Driver, call},
    },
    kernels,
    memory::Heap,
    session::{Session, State, Words},
};

/// An upload of no more than this travels with a launch, which waits for nothing.
const POKE_BYTES: usize = 256;

/// One GPU with its one stream. Work is queued there and runs in order, later.
///
/// The stream is a blocking one, so it is also in order with CUDA's default stream, PyTorch's.
pub struct Gpu {
    pub(crate) number: usize,
    pub(crate) driver: &'static Driver,
    /// The primary context, which every other library in the process uses too.
    pub(crate) context: Handle,
    /// Ten times the compute capability.
    pub(crate) architecture: i32,
    pub(crate) stream: Handle,
    /// Where graphs are recorded. Doing that on a blocking stream would disturb other libraries.
    pub(crate) capture_stream: Handle,
    event: Handle,
    pub(crate) heap: Heap,
    pub(crate) state: Mutex<State>,
}

static GPUS: [OnceLock<Box<Gpu>>; 256] = [const { OnceLock::new() }; 256];

/// The number of GPUs that can be used: 0 if there is no driver.
pub fn count() -> usize {
    driver::get().map_or(0, |driver| driver.gpu_count)
}

fn in_use() -> impl Iterator<Item = &'static Gpu> {
    GPUS.iter().filter_map(OnceLock::get).map(Box::as_ref).filter(|_| !driver::is_forked())
}

/// Waits for the work of every GPU that has been used.
pub fn wait_for_all() -> Result<()> {
    in_use().try_for_each(Gpu::wait)
}

impl Gpu {
    /// The GPU with a number, or an error that says what is missing.
    pub fn get(number: u8) -> Result<&'static Self> {
        static STARTING: Mutex<()> = Mutex::new(());
        let (driver, slot) = (driver::get()?, &GPUS[usize::from(number)]);
        if let Some(gpu) = slot.get() {
            return Ok(gpu);
        }
        let (_alone, count) = (STARTING.lock(), driver.gpu_count);
        ensure!(
            usize::from(number) < count,
            Runtime,
            "there is no cuda:{number} among {count} GPUs"
        );
        match slot.get() {
            Some(gpu) => Ok(gpu),
            None => Self::start(driver, number).map(|gpu| &**slot.get_or_init(|| Box::new(gpu))),
        }
    }

    /// A GPU that is in use already, since starting one takes some of its memory, or else the first.
    pub(crate) fn any() -> Result<&'static Self> {
        in_use().next().map_or_else(|| Self::get(0), Ok)
    }

    fn start(driver: &'static Driver, number: u8) -> Result<Self> {
        let (mut device, mut capability) = (0, [0; 2]);
        let [mut context, mut stream, mut capture_stream, mut event] = [Handle::NULL; 4];
        // SAFETY: the pointers are to live variables, and the context is current where it must be.
        unsafe {
            call!(driver, cuDeviceGet(&raw mut device, number.into()))?;
            for (part, attribute) in capability.iter_mut().zip(driver::COMPUTE_CAPABILITY) {
                call!(driver, cuDeviceGetAttribute(part, attribute, device))?;
            }
            call!(driver, cuDevicePrimaryCtxRetain(&raw mut context, device))?;
            let _current = Current::enter(driver, context)?;
            call!(driver, cuStreamCreate(&raw mut stream, 0))?;
            call!(driver, cuStreamCreate(&raw mut capture_stream, driver::STREAM_NON_BLOCKING))?;
            call!(driver, cuEventCreate(&raw mut event, driver::EVENT_DISABLE_TIMING))?;
        }
        Ok(Self {
            number: number.into(),
            driver,
            context,
            architecture: 10 * capability[0] + capability[1],
            stream,
            capture_stream,
            event,
            heap: Heap::on_gpu(),
            state: Mutex::new(State::new(stream)),
        })
    }

    pub(crate) fn session(&'static self) -> Result<Session> {
        Session::new(self)
    }

    /// Queues a kernel that is [native](crate::is_native). One that checks indices waits for that.
    ///
    /// # Safety
    ///
    /// The operands must be as the kernel's documentation describes them, in this GPU's memory.
    /// That may be dropped as an [`Allocation`](crate::Allocation) at once, but not otherwise freed.
    pub unsafe fn run(
        &'static self,
        kernel: Kernel<'_>,
        inputs: &[Operand],
        outputs: &[Operand],
    ) -> Result<()> {
        kernels::run(&mut self.session()?, kernel, inputs, outputs)
    }

    /// Copies host memory to the GPU. The source is free to change once this returns.
    ///
    /// # Safety
    ///
    /// Both must have that many bytes.
    pub unsafe fn upload(
        &'static self,
        target: u64,
        source: *const u8,
        bytes: usize,
    ) -> Result<()> {
        let mut session = self.session()?;
        if bytes <= POKE_BYTES {
            let mut payload = [0_i64; POKE_BYTES / 8];
            // SAFETY: both have that many bytes.
            unsafe { source.copy_to_nonoverlapping(payload.as_mut_ptr().cast(), bytes) };
            let mut words = Words::default();
            words.push(target).push(bytes).extend(payload);
            return session.launch(format_args!("Poke"), &words, 1);
        }
        // SAFETY: the caller vouches for both, and the copy ends before this returns.
        unsafe { call!(self.driver, cuMemcpyHtoDAsync_v2(target, source, bytes, self.stream)) }?;
        session.wait()
    }

    /// Copies from the GPU to host memory, once all queued work is done.
    ///
    /// # Safety
    ///
    /// Both must have that many bytes, and nothing else may use the target meanwhile.
    pub unsafe fn download(
        &'static self,
        target: *mut u8,
        source: u64,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.session()?.download(target, source, bytes) }
    }

    /// Copies to this GPU from another, once the work of both is done.
    ///
    /// # Safety
    ///
    /// Both must have that many bytes.
    pub unsafe fn copy_from_peer(
        &'static self,
        target: u64,
        (peer, source): (&'static Self, u64),
        bytes: usize,
    ) -> Result<()> {
        peer.wait()?;
        let (session, own, other) = (self.session()?, self.context, peer.context);
        // SAFETY: the caller vouches for both, and the copy ends before the source can be reused.
        unsafe {
            call!(self.driver, cuMemcpyPeerAsync(target, own, source, other, bytes, self.stream))
        }?;
        session.wait()
    }

    /// Waits for all work that arrax has queued.
    pub fn wait(&'static self) -> Result<()> {
        self.session()?.wait()
    }

    /// Waits for the work of every library in the process.
    pub fn wait_for_every_stream(&'static self) -> Result<()> {
        let _session = self.session()?;
        // SAFETY: the context is current.
        unsafe { call!(self.driver, cuCtxSynchronize()) }
    }

    /// The `CUstream`, for another library to order after its own work.
    pub fn stream(&self) -> usize {
        self.stream.0.expose_provenance()
    }

    /// Makes another library's stream wait for all work that has been queued so far.
    ///
    /// # Safety
    ///
    /// It must be a live `CUstream` of this GPU, or 1 or 2, which name CUDA's default ones.
    pub unsafe fn hand_over(&'static self, stream: usize) -> Result<()> {
        let _session = self.session()?;
        let stream = Handle(std::ptr::with_exposed_provenance_mut::<c_void>(stream));
        // SAFETY: the caller vouches for the stream, and the session keeps the event for this use.
        unsafe {
            call!(self.driver, cuEventRecord(self.event, self.stream))?;
            call!(self.driver, cuStreamWaitEvent(stream, self.event, 0))
        }
    }

    /// The free and the total bytes. What arrax has cached is not free.
    pub fn memory_info(&'static self) -> Result<(usize, usize)> {
        self.session()?.memory_info()
    }

    /// Hands the memory that is cached for reuse back to the driver.
    pub fn empty_cache(&'static self) -> Result<()> {
        Heap::release_all(&self.session()?)
    }
}

/// Keeps a context current on this thread, and then puts back whichever another library had chosen.
pub(crate) struct Current(&'static Driver);

impl Current {
    pub fn enter(driver: &'static Driver, context: Handle) -> Result<Self> {
        // SAFETY: a primary context is never released.
        unsafe { call!(driver, cuCtxPushCurrent_v2(context)) }.map(|()| Self(driver))
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        let mut popped = Handle::NULL;
        // SAFETY: the pointer is to a live variable.
        unsafe { (self.0.api.cuCtxPopCurrent_v2)(&raw mut popped) };
    }
}
