//! Runs small kernels one after another, with their locals in one block and their maps planned once.

use std::{collections::HashMap, ptr};

use arrax_base::{
    Result,
    kernel::{Call, Home, Place, Sequence, StoredKernel},
};
use smallvec::SmallVec;

use crate::{
    Operand,
    map::PreparedMap,
    memory::{CACHE_LINE, Scratch},
};

/// What all runs of a sequence have in common.
struct Prepared {
    /// Where each local lies in the block.
    offsets: Vec<usize>,
    bytes: usize,
    /// For each call.
    maps: Vec<Option<Box<PreparedMap>>>,
}

/// Runs [`Kernel::Sequence`](arrax_base::kernel::Kernel::Sequence), under the contract of [`crate::run`].
pub(crate) unsafe fn run(
    sequence: &Sequence,
    inputs: &[Operand<'_>],
    outputs: &[Operand<'_>],
) -> Result<()> {
    let memo = sequence.memo.get(|| Prepared::new(sequence));
    let block = (memo.bytes > 0).then(|| Scratch::<u8>::new(memo.bytes)).transpose()?;
    let block = block.as_ref().map_or(ptr::dangling_mut::<u128>().cast(), Scratch::as_ptr);
    let address = |place: &Place| match place.home {
        Home::Input(position) => inputs[position].first(),
        Home::Output(position) => outputs[position].first(),
        Home::Local(position) => block.wrapping_add(memo.offsets[position]),
    };
    for (call, map) in sequence.calls.iter().zip(&memo.maps) {
        // SAFETY: the places are those that the call was made for, and locals that are in use
        // together lie apart.
        let outcome = unsafe {
            match map {
                Some(map) => map.run(call.inputs.iter().map(address), address(&call.outputs[0])),
                None => with_operands(call, address, |inputs, outputs| {
                    crate::run(call.kernel.as_kernel(), inputs, outputs)
                }),
            }
        };
        outcome.map_err(|error| error.in_operator(call.operator))?;
    }
    Ok(())
}

#[inline(always)]
fn with_operands<R>(
    call: &Call,
    address: impl Fn(&Place) -> *mut u8,
    work: impl FnOnce(&[Operand<'_>], &[Operand<'_>]) -> R,
) -> R {
    let mut operands = SmallVec::<[_; 8]>::new();
    for place in call.inputs.iter().chain(&call.outputs) {
        operands.push(Operand { data: address(place), dtype: place.dtype, layout: &place.layout });
    }
    let (inputs, outputs) = operands.split_at(call.inputs.len());
    work(inputs, outputs)
}

impl Prepared {
    /// A local takes the place of the latest one of its size to be spent, which is still in cache.
    fn new(sequence: &Sequence) -> Self {
        let room = |local: usize| sequence.locals[local].next_multiple_of(CACHE_LINE);
        let (mut offsets, mut bytes) = (Vec::new(), 0);
        let mut vacant = HashMap::<usize, Vec<usize>>::new();
        for call in &sequence.calls {
            for place in call.inputs.iter().chain(&call.outputs) {
                if place.home == Home::Local(offsets.len()) {
                    let room = room(offsets.len());
                    offsets.push(vacant.get_mut(&room).and_then(Vec::pop).unwrap_or_else(|| {
                        bytes += room;
                        bytes - room
                    }));
                }
            }
            for &local in &call.spent {
                vacant.entry(room(local)).or_default().push(offsets[local]);
            }
        }
        Self { offsets, bytes, maps: sequence.calls.iter().map(prepared).collect() }
    }
}

fn prepared(call: &Call) -> Option<Box<PreparedMap>> {
    let StoredKernel::Map(expr) = &call.kernel else { return None };
    let prepare = |inputs: &[Operand<'_>], outputs: &[Operand<'_>]| {
        (outputs[0].layout.size() > 0).then(|| PreparedMap::new(expr, inputs, &outputs[0]))
    };
    with_operands(call, |_| ptr::null_mut(), prepare).map(Box::new)
}
