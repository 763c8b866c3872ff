//! Recording and gradients.

use std::{cell::Cell, ffi::c_int};

use arrax::{
    Array, Result,
    autograd::{self, GradReq, Head, Recording, Training},
};
use arrax_base::bail;

use crate::{
    arguments::{List, Optional, Out},
    array::{ArrayHandle, arrays},
    boundary::{functions, lend},
    codes::{Codes, STYPES},
    handles::Handle,
    symbol::SymbolHandle,
};

const REQUESTS: Codes<GradReq> =
    Codes("gradient request", &[(0, GradReq::Null), (1, GradReq::Write), (3, GradReq::Add)]);

// C sets these and leaves them, while arrax's own modes last for a scope.
thread_local! {
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
    static IS_TRAINING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` in the modes that this thread has set.
pub fn in_modes<R>(work: impl FnOnce() -> R) -> R {
    let is_recording = IS_RECORDING.get();
    let _recording =
        (is_recording != autograd::is_recording()).then(|| Recording::set(is_recording));
    let _training = Training::set(IS_TRAINING.get());
    work()
}

functions! {
    /// Starts or stops recording on this thread.
    fn MXAutogradSetIsRecording(is_recording: c_int, previous: Out<c_int>) {
        previous.set(IS_RECORDING.replace(is_recording != 0).into());
        Ok(())
    }

    /// Sets this thread's training mode, which dropout and batch normalisation go by.
    fn MXAutogradSetIsTraining(is_training: c_int, previous: Out<c_int>) {
        previous.set(IS_TRAINING.replace(is_training != 0).into());
        Ok(())
    }

    /// Says whether this thread is recording.
    fn MXAutogradIsRecording(current: Out<bool>) {
        current.set(IS_RECORDING.get());
        Ok(())
    }

    /// Says whether this thread is in training mode.
    fn MXAutogradIsTraining(current: Out<bool>) {
        current.set(IS_TRAINING.get());
        Ok(())
    }

    /// Gives each variable an array for its gradient, which it keeps alive. A request is 0 for no
    /// gradient, 1 to overwrite it and 3 to add to it.
    fn MXAutogradMarkVariables(
        count: u32,
        variables[count]: List<ArrayHandle>,
        requests[count]: List<u32>,
        gradients[count]: List<ArrayHandle>,
    ) {
        let mut pairs = arrays(variables)?.into_iter().zip(arrays(gradients)?).zip(requests);
        pairs.try_for_each(|((variable, gradient), request)| {
            variable.use_grad(&gradient, REQUESTS.decode(request.cast_signed())?)
        })
    }

    /// Stores the gradients of recorded arrays in their variables. `seeds`, or any of them, may be
    /// null for ones.
    fn MXAutogradBackward(
        count: u32,
        heads[count]: List<ArrayHandle>,
        seeds: List<ArrayHandle>,
        retain_graph: c_int,
    ) {
        // SAFETY: the header asks for null, or a seed for each head.
        let seeded = unsafe { Seeded::new(heads, &seeds) }?;
        autograd::backward(&seeded.heads(), retain_graph != 0)
    }

    /// As `MXAutogradBackward`, but if variables are listed it hands over their gradients instead.
    /// With `create_graph` those can be differentiated again.
    fn MXAutogradBackwardEx(
        count: u32,
        heads[count]: List<ArrayHandle>,
        seeds: List<ArrayHandle>,
        num_variables: u32,
        variables[num_variables]: List<ArrayHandle>,
        retain_graph: c_int,
        create_graph: c_int,
        _is_train: c_int,
        gradients: Optional<*mut ArrayHandle>,
        stypes: Optional<*mut c_int>,
    ) {
        // SAFETY: the header asks for null, or a seed for each head.
        let (seeded, variables) = (unsafe { Seeded::new(heads, &seeds) }?, arrays(variables)?);
        let (retain_graph, create_graph) = (retain_graph != 0, create_graph != 0);
        match (variables.is_empty(), gradients.place()) {
            (true, _) if create_graph => bail!(Value, "`create_graph` needs a list of variables"),
            (true, _) => autograd::backward(&seeded.heads(), retain_graph),
            (false, None) => bail!(Value, "the argument `gradients` is null"),
            (false, Some(gradients)) => {
                let variables: Vec<_> = variables.iter().collect();
                let found =
                    autograd::grad(&seeded.heads(), &variables, retain_graph, create_graph)?;
                stypes.set(lend(
                    found.iter().map(|x| STYPES.encode(x.stype())).collect::<Result<Vec<_>>>()?,
                ));
                gradients.set(lend(found.into_iter().map(Handle::new)));
                Ok(())
            }
        }
    }

    /// Gives a new handle to a variable's own gradient, or null if it has none.
    fn MXNDArrayGetGrad(handle: ArrayHandle, out: Out<ArrayHandle>) {
        out.set(handle.array()?.grad().map_or(Handle::NULL, Handle::new));
        Ok(())
    }

    /// Gives a new handle to the same memory, through which no gradient flows.
    fn MXNDArrayDetach(handle: ArrayHandle, out: Out<ArrayHandle>) {
        out.set(Handle::new(handle.array()?.detach()));
        Ok(())
    }

    /// Fails: a recording holds kernels, not MXNet's operators.
    fn MXAutogradGetSymbol(_handle: ArrayHandle, _out: Out<SymbolHandle>) {
        bail!(Runtime, "arrax cannot make a symbol of a recording; export the model instead")
    }
}

/// Recorded arrays, each perhaps with the gradient to start from.
struct Seeded(Vec<(Array, Option<Array>)>);

impl Seeded {
    /// # Safety
    ///
    /// Unless `seeds` is null it must have an item for each head.
    unsafe fn new(heads: &[ArrayHandle], seeds: &List<ArrayHandle>) -> Result<Self> {
        let count = if seeds.is_null() { 0 } else { heads.len() as u64 };
        // SAFETY: the caller vouches for that many.
        let seeds = unsafe { seeds.slice(count, "seeds") }?;
        let pair = |(at, head): (usize, &ArrayHandle)| {
            let seed = seeds.get(at).filter(|seed| !seed.is_null()).map(|seed| seed.array());
            Ok((head.array()?, seed.transpose()?))
        };
        heads.iter().enumerate().map(pair).collect::<Result<_>>().map(Self)
    }

    fn heads(&self) -> Vec<Head<'_>> {
        self.0.iter().map(|(head, seed)| (head, seed.as_ref())).collect()
    }
}
