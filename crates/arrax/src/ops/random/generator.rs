//! Where random bits come from.

use std::{
    cell::RefCell,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use arrax_base::kernel::Draw;

use crate::{
    Result,
    dispatch::fork,
    ensure, error,
    jit::recorder,
    op,
    table::{FromValue, Value},
};

/// A stream of random numbers: a key, and a count of the draws so far.
///
/// It is a handle, so a clone advances with the original. Threads may share one.
#[derive(Clone, Debug)]
pub struct Generator(Arc<Stream>);

#[derive(Debug)]
struct Stream {
    key: AtomicU64,
    counter: AtomicU64,
    /// The generation of the process that took the key from the system, [`SEEDED`] or [`KEYLESS`].
    origin: AtomicU64,
}

thread_local!(static STAND_IN: RefCell<Option<Generator>> = const { RefCell::new(None) });

const SEEDED: u64 = u64::MAX;
const KEYLESS: u64 = 0;

/// All that decides a generator's future draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// The key of the Philox function.
    pub key: u64,
    /// The number of draws so far. A draw fills a whole array.
    pub counter: u64,
}

impl Generator {
    /// The stream that a seed names.
    pub fn new(seed: u64) -> Self {
        Self::from_words(&[seed])
    }

    /// The stream that a seed of any length names.
    pub fn from_words(seed: &[u64]) -> Self {
        let generator = Self::default();
        generator.set_state(State::of(seed));
        generator
    }

    /// The generator that samplers use when they are given none, and that [`seed`] resets.
    pub fn global() -> &'static Self {
        static GLOBAL: LazyLock<Generator> = LazyLock::new(Generator::default);
        &GLOBAL
    }

    /// Has `stand_in` take the place of the global generator on this thread, or with `None` ends
    /// that. The one that stood in before comes back.
    ///
    /// A task can so have a stream of its own, whichever thread runs it and whatever it calls.
    pub fn replace_global(stand_in: Option<Self>) -> Option<Self> {
        STAND_IN.replace(stand_in)
    }

    /// Where the stream stands. This fails only if the system has no entropy to give.
    pub fn state(&self) -> Result<State> {
        self.with(|stream| Ok(State { key: stream.key()?, counter: stream.counter.load(Relaxed) }))
    }

    /// Moves the stream to where another stood.
    pub fn set_state(&self, state: State) {
        self.with(|stream| {
            stream.key.store(state.key, Relaxed);
            stream.counter.store(state.counter, Relaxed);
            stream.origin.store(SEEDED, Relaxed);
        });
    }

    /// Goes back to the start of the stream that a seed names, or without one to an unseeded one.
    pub fn reseed(&self, seed: Option<&[u64]>) {
        match seed {
            Some(seed) => self.set_state(State::of(seed)),
            None => self.with(|stream| stream.origin.store(KEYLESS, Relaxed)),
        }
    }

    /// A generator that is independent of this one and of all others spawned. It takes one draw.
    pub fn spawn(&self) -> Result<Self> {
        let Draw { key, number } = self.advance()?;
        Ok(Self::from_words(&[key, number, u64::MAX]))
    }

    /// The next draw. Under `jit` it is a token for one that each call will take.
    pub(crate) fn advance(&self) -> Result<Draw> {
        if let Some(token) = recorder::draw(self) {
            return Ok(token);
        }
        self.with(|stream| {
            Ok(Draw { key: stream.key()?, number: stream.counter.fetch_add(1, Relaxed) })
        })
    }

    /// Works on the stream that this handle means on this thread.
    fn with<R>(&self, work: impl FnOnce(&Stream) -> R) -> R {
        if !Arc::ptr_eq(&self.0, &Self::global().0) {
            return work(&self.0);
        }
        STAND_IN.with_borrow(|stand_in| work(&stand_in.as_ref().unwrap_or(self).0))
    }
}

impl Stream {
    fn key(&self) -> Result<u64> {
        let (origin, process) = (self.origin.load(Relaxed), fork::generation().into());
        if origin != SEEDED && origin != process {
            let failure = |cause| error!(Runtime, "the system gave no entropy: {cause}");
            let key = getrandom::u64().map_err(failure)?;
            self.key.store(key, Relaxed);
            self.origin.store(process, Relaxed);
            return Ok(key);
        }
        Ok(self.key.load(Relaxed))
    }
}

/// An unseeded generator, which takes its key from the system, and a new one after a fork.
impl Default for Generator {
    fn default() -> Self {
        Self(Arc::new(Stream { key: 0.into(), counter: 0.into(), origin: KEYLESS.into() }))
    }
}

impl State {
    /// Hashes a seed with SplitMix64's bijection, so seeds of one word never share a key.
    fn of(seed: &[u64]) -> Self {
        let absorb = |key: u64, &word: &u64| {
            let mixed = (key ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
            let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            mixed ^ mixed >> 31
        };
        Self { key: seed.iter().fold(absorb(0, &(seed.len() as u64)), absorb), counter: 0 }
    }
}

impl<'a> FromValue<'a> for &'a Generator {
    fn from_value(value: &'a mut Value) -> Result<Self> {
        match value {
            Value::Generator(generator) => Ok(generator),
            other => Err(other.is_not("a bit generator")),
        }
    }

    fn hint() -> String {
        "Any".into()
    }
}

/// Restarts the global generator, which then gives the same numbers in every run.
#[op]
pub fn seed(seed: u64) -> Result<()> {
    ensure!(
        !recorder::is_active(),
        Runtime,
        "a generator cannot be seeded inside a jitted function"
    );
    Generator::global().reseed(Some(&[seed]));
    Ok(())
}
