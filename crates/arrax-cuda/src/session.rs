//! One thread's turn at a GPU: launches, scratch memory and waits.
//!
//! Addresses are plain integers here. They come from the operands that [`Gpu::run`] was given, whose
//! caller vouches for them, or from scratch memory.

use std::{
    collections::HashMap,
    fmt,
    hash::{Hash, Hasher},
    io::Write,
    ops::{Deref, DerefMut, Range},
};

use arrax_base::{DType, Layout, Result, error, layout::byte_count};
use parking_lot::MutexGuard;
use smallvec::SmallVec;

use crate::{
    Allocation, Gpu, Operand,
    api::{
        Handle,
        driver::{self, Driver, call},
    },
    compile,
    gpu::Current,
    kernels::Libraries,
};

/// The threads in every block, as in `space.cuh`.
pub(crate) const THREADS: usize = 256;

/// What a GPU's lock guards.
pub(crate) struct State {
    /// Where work goes: the GPU's stream, or the one that is being captured.
    pub stream: Handle,
    functions: HashMap<Box<[u8]>, Handle>,
    pub libraries: Libraries,
    /// While a graph is captured, the scratch memory that it will use.
    pub scratch_log: Option<Vec<Range<u64>>>,
}

impl State {
    pub fn new(stream: Handle) -> Self {
        let libraries = Libraries::default();
        Self { stream, functions: HashMap::new(), libraries, scratch_log: None }
    }
}

/// The parameter of a kernel: the fields of its struct, in order.
#[derive(Clone, Default)]
pub(crate) struct Words(SmallVec<[i64; 64]>);

/// A number that fits a word.
pub(crate) trait Word {
    fn word(self) -> i64;
}

macro_rules! words {
    ($($T:ty),+) => {$(
        impl Word for $T {
            fn word(self) -> i64 {
                self as i64
            }
        }
    )+};
}
words!(bool, u32, i64, u64, isize, usize);

impl Words {
    pub fn push(&mut self, number: impl Word) -> &mut Self {
        self.0.push(number.word());
        self
    }

    pub fn extend(&mut self, numbers: impl IntoIterator<Item: Word>) -> &mut Self {
        self.0.extend(numbers.into_iter().map(Word::word));
        self
    }

    /// A `Divisor` of `space.cuh`, which is at least 1.
    pub fn divisor(&mut self, value: usize) -> &mut Self {
        let (power, wide) = (value.next_power_of_two(), value as u128);
        let magic = ((power as u128 - wide) << 64) / wide + 1;
        self.push(value).push(magic as u64).push(power.ilog2())
    }

    pub fn as_slice(&self) -> &[i64] {
        &self.0
    }
}

/// All the bytes that a value feeds to a hasher, which tell it from any other value of its type.
struct Key(SmallVec<[u8; 512]>);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the bytes are wanted")
    }
}

/// An operand in scratch memory, or one that needed none.
pub(crate) struct Temporary {
    operand: Operand,
    _memory: Option<Allocation>,
}

impl From<Operand> for Temporary {
    fn from(operand: Operand) -> Self {
        Self { operand, _memory: None }
    }
}

impl Deref for Temporary {
    type Target = Operand;

    fn deref(&self) -> &Operand {
        &self.operand
    }
}

/// Holds a GPU's lock, with its context current.
pub(crate) struct Session {
    pub gpu: &'static Gpu,
    state: MutexGuard<'static, State>,
    _current: Current,
}

impl Deref for Session {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

impl Session {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let current = Current::enter(driver::get()?, gpu.context)?;
        Ok(Self { gpu, state: gpu.state.lock(), _current: current })
    }

    pub fn driver(&self) -> &'static Driver {
        self.gpu.driver
    }

    pub fn is_capturing(&self) -> bool {
        self.stream != self.gpu.stream
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is never destroyed.
        unsafe { call!(self.driver(), cuStreamSynchronize(self.stream)) }
    }

    /// # Safety
    ///
    /// As for [`Gpu::download`].
    pub unsafe fn download(&self, target: *mut u8, source: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both, and the copy ends before this returns.
        unsafe { call!(self.driver(), cuMemcpyDtoHAsync_v2(target, source, bytes, self.stream)) }?;
        self.wait()
    }

    /// The elements of a contiguous `int64` operand.
    pub fn read(&self, operand: &Operand) -> Result<Vec<i64>> {
        let mut values = vec![0_i64; operand.layout.size()];
        // SAFETY: both have that many elements.
        unsafe { self.download(values.as_mut_ptr().cast(), operand.first(), 8 * values.len()) }?;
        Ok(values)
    }

    pub fn memory_info(&self) -> Result<(usize, usize)> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are to live integers.
        unsafe { call!(self.driver(), cuMemGetInfo_v2(&raw mut free, &raw mut total)) }?;
        Ok((free, total))
    }

    /// Memory that may be dropped as soon as the last work on it is queued.
    pub fn scratch(&mut self, bytes: usize) -> Result<Allocation> {
        let memory = self.gpu.heap.allocate(self, bytes)?;
        if let Some(log) = &mut self.scratch_log {
            log.push(memory.bytes());
        }
        Ok(memory)
    }

    /// Scratch memory for a layout without gaps.
    pub fn temporary(&mut self, layout: Layout, dtype: DType) -> Result<Temporary> {
        let memory = self.scratch(byte_count(layout.shape(), dtype)?)?;
        let operand = Operand { address: memory.address(), dtype, layout };
        Ok(Temporary { operand, _memory: Some(memory) })
    }

    /// Launches a kernel that is an instance of a template.
    pub fn launch(&mut self, name: fmt::Arguments<'_>, words: &Words, blocks: usize) -> Result<()> {
        let mut key = Key(SmallVec::new());
        let mut text = [0; 128];
        let unused = {
            let mut rest = &mut text[..];
            rest.write_fmt(name).expect("the names of templates are short");
            rest.len()
        };
        key.write_u8(0);
        key.write(&text[..text.len() - unused]);
        self.launch_by_key(&key, || format!("using Kernel = {name};"), words, blocks)
    }

    /// Launches a kernel whose declaration is printed only if no equal `form` has been launched.
    pub fn launch_generated(
        &mut self,
        form: &impl Hash,
        declare: impl FnOnce() -> String,
        words: &Words,
        blocks: usize,
    ) -> Result<()> {
        let mut key = Key(SmallVec::from_slice(&[1]));
        form.hash(&mut key);
        self.launch_by_key(&key, declare, words, blocks)
    }

    fn launch_by_key(
        &mut self,
        Key(key): &Key,
        declare: impl FnOnce() -> String,
        Words(words): &Words,
        blocks: usize,
    ) -> Result<()> {
        let blocks = i32::try_from(blocks).map_err(|_| {
            error!(Value, "{blocks} blocks of threads are more than a GPU can launch")
        })?;
        let function = match self.functions.get(&key[..]) {
            Some(&function) => function,
            None => {
                let function = self.load(&declare(), words.len())?;
                self.functions.insert(key[..].into(), function);
                function
            }
        };
        let (mut parameters, extra) = ([words.as_ptr().cast_mut().cast()], std::ptr::null_mut());
        let (blocks, threads, list) = (blocks as u32, THREADS as u32, parameters.as_mut_ptr());
        // SAFETY: the compiler checked the size of the one parameter, which the driver copies now.
        unsafe {
            let stream = self.stream;
            call!(
                self.driver(),
                cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, list, extra)
            )
        }
    }

    fn load(&self, declaration: &str, words: usize) -> Result<Handle> {
        let code = compile::machine_code(declaration, words, self.gpu.architecture)?;
        let [mut module, mut function] = [Handle::NULL; 2];
        // SAFETY: the code is a whole cubin, which the driver copies. The module is never unloaded.
        unsafe {
            self.with_room(|| {
                call!(self.driver(), cuModuleLoadData(&raw mut module, code.as_ptr()))
            })?;
            call!(self.driver(), cuModuleGetFunction(&raw mut function, module, c"run".as_ptr()))?;
        }
        Ok(function)
    }

    /// Does something that takes memory from the driver, and if it fails, again without the cache.
    pub fn with_room(&self, mut work: impl FnMut() -> Result<()>) -> Result<()> {
        match work() {
            Err(_) if !self.is_capturing() => self.gpu.heap.release(self).and_then(|()| work()),
            outcome => outcome,
        }
    }
}
