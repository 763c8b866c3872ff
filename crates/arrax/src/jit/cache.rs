//! The plans of one function, by the layouts of its arguments.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;

use super::{Plan, recorder};
use crate::{
    Array, Device, Result, Scalar,
    array::{Meta, storage::Epoch},
    autodiff::{
        level,
        tape::{self, GradReq, Recording},
    },
    transform::nan,
};

/// The most plans that a function keeps. The one that was used longest ago goes first.
const MAX_PLANS: usize = 64;

/// All that a function can tell about its arguments, and the mode it runs in, short of values.
#[derive(Clone, PartialEq)]
pub(super) struct Signature {
    arguments: Vec<(Meta, Traits)>,
    modes: [bool; 2],
    device: Device,
}

#[derive(Clone, Copy, PartialEq)]
struct Traits {
    flags: [bool; 3],
    request: Option<GradReq>,
}

impl Signature {
    fn of(arguments: &[Array]) -> Self {
        let describe = |x: &Array| {
            let traits = Traits {
                flags: [x.is_writable(), x.is_scalar(), x.is_weak()],
                request: x.grad_request(),
            };
            (Meta::of(x).rebased(), traits)
        };
        Self {
            arguments: arguments.iter().map(describe).collect(),
            modes: [tape::is_recording(), tape::is_training()],
            device: Device::default(),
        }
    }

    /// Whether the two differ at most in extents and strides.
    pub fn is_same_kind(&self, other: &Self) -> bool {
        let kind = |(meta, traits): &(Meta, Traits)| {
            (meta.layout.rank(), meta.dtype, meta.device, *traits)
        };
        (self.modes, self.device) == (other.modes, other.device)
            && self.arguments.iter().map(kind).eq(other.arguments.iter().map(kind))
    }
}

/// A plan, with whatever else its front learned while making it.
pub(super) struct Compiled<T> {
    pub plan: Plan,
    pub extra: T,
    signature: Signature,
    made: Epoch,
    /// Numbers among the arguments that the plan was made for.
    pinned: Vec<(usize, Scalar)>,
}

pub(super) struct Plans<T> {
    /// The latest to be used first.
    known: Mutex<VecDeque<Arc<Compiled<T>>>>,
    /// Set once the function has captured or made a sparse array.
    uses_sparse: AtomicBool,
}

impl<T> Default for Plans<T> {
    fn default() -> Self {
        Self { known: Mutex::default(), uses_sparse: false.into() }
    }
}

/// A plan, unless the function uses sparse arrays.
pub(super) type Found<T> = Option<Arc<Compiled<T>>>;

/// A plan as text.
pub(super) fn explain<T>(compiled: Found<T>) -> String {
    const UNFUSED: &str = "not fused: the function uses sparse arrays";
    compiled.map_or_else(|| UNFUSED.into(), |compiled| compiled.plan.to_string())
}

/// A function as the recorder takes it.
pub(super) type Body<'a, T> = dyn Fn(&[Array]) -> Result<(Vec<Array>, T)> + 'a;

impl<T> Plans<T> {
    /// The plan for these arguments, among those that `suits` accepts. `compile` makes one, if need be.
    /// There is none for a function that uses sparse arrays, which is to be called as it is.
    pub fn get(
        &self,
        arguments: &[Array],
        suits: impl Fn(&T) -> bool,
        compile: impl FnOnce(&Signature) -> Result<Compiled<T>>,
    ) -> Result<Found<T>> {
        let is_sparse = |x: &Array| x.is_sparse() || x.grad().is_some_and(|grad| grad.is_sparse());
        if self.uses_sparse.load(Relaxed) || arguments.iter().any(is_sparse) {
            return Ok(None);
        }
        let signature = Signature::of(arguments);
        let numbers: Vec<_> = arguments.iter().map(number).collect();
        let is_it = |compiled: &Arc<Compiled<T>>| {
            compiled.signature == signature
                && suits(&compiled.extra)
                && compiled
                    .pinned
                    .iter()
                    .all(|&(at, value)| numbers[at].is_some_and(|own| is_identical(own, value)))
        };
        let mut plans = self.known.lock();
        let known = plans.iter().position(is_it).and_then(|position| plans.remove(position));
        let compiled = match known {
            Some(compiled) if !compiled.plan.is_outdated(compiled.made) => Some(compiled),
            outdated => parking_lot::MutexGuard::unlocked(&mut plans, || {
                drop(outdated);
                recorder::unless_sparse(|| compile(&signature).map(Arc::new))
            })?,
        };
        let Some(compiled) = compiled else {
            self.uses_sparse.store(true, Relaxed);
            return Ok(None);
        };
        plans.push_front(compiled.clone());
        let evicted = (plans.len() > MAX_PLANS).then(|| plans.pop_back());
        drop(plans);
        drop(evicted);
        Ok(Some(compiled))
    }
}

fn number(argument: &Array) -> Option<Scalar> {
    argument.is_weak().then(|| recorder::suspended(|| argument.to_scalar().ok())).flatten()
}

fn is_identical(a: Scalar, b: Scalar) -> bool {
    a.to_bytes(a.dtype()) == b.to_bytes(b.dtype())
}

/// Records a function apart from every transform that is running. A variable among the arguments
/// stays one, and its gradient buffer becomes a further argument.
pub(super) fn record_alone<T>(
    arguments: &[Array],
    body: &Body<'_, T>,
) -> Result<(recorder::Recording, T)> {
    let (is_recording, _alone) = (tape::is_recording(), level::hide_all());
    let _recording = is_recording.then(|| Recording::set(true));
    recorder::record(&with_buffers(arguments), |stand_ins| {
        let (own, buffers) = stand_ins.split_at(arguments.len());
        let variables =
            own.iter().zip(arguments).filter_map(|(own, real)| Some((own, real.grad_request()?)));
        variables
            .zip(buffers)
            .try_for_each(|((own, request), buffer)| own.use_any_grad(buffer, request))?;
        body(own)
    })
}

fn with_buffers(arguments: &[Array]) -> Vec<Array> {
    arguments.iter().cloned().chain(arguments.iter().filter_map(Array::grad)).collect()
}

impl<T> Compiled<T> {
    pub fn new(arguments: &[Array], signature: &Signature, body: &Body<'_, T>) -> Result<Self> {
        let made = Epoch::now();
        let (recording, extra) = record_alone(arguments, body)?;
        let pinned =
            recording.pinned.iter().filter_map(|&at| Some((at, number(&arguments[at])?))).collect();
        Ok(Self { plan: Plan::new(recording), extra, signature: signature.clone(), made, pinned })
    }

    /// The results, unless the call has to go operator by operator: when a transform must see
    /// each one, or when memory that is written goes by two names.
    pub fn try_run(&self, arguments: &[Array]) -> Option<Result<Vec<Array>>> {
        let arguments = with_buffers(arguments);
        let is_unobserved =
            level::active().is_empty() && !recorder::is_active() && !nan::is_detecting();
        let has_data = arguments.iter().all(|argument| argument.storage().has_data());
        (is_unobserved && has_data && self.plan.suits(&arguments))
            .then(|| self.plan.run(&arguments))
    }
}
