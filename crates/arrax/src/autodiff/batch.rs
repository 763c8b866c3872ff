//! Batching: an array stands for a whole batch, which its cell holds along a leading axis.

use arrax_base::Shape;
use smallvec::SmallVec;

use super::{cell::Value, companion, level::Level};
use crate::{
    Array, Result,
    array::Meta,
    dispatch::{Operation, Outputs, Write},
    ensure,
};

/// A call whose batching rule is wanted.
pub(crate) struct Batch<'a> {
    /// The number of members.
    pub size: usize,
    /// The inputs as one member sees them. Only their shapes and dtypes may be used.
    pub inputs: &'a [&'a Array],
    members: SmallVec<[Option<Array>; 3]>,
}

impl<'a> Batch<'a> {
    fn new(level: &Level, size: usize, inputs: &'a [&'a Array]) -> Self {
        Self { size, inputs, members: inputs.iter().map(|x| companion::of(x, level)).collect() }
    }

    /// Whether an input differs from member to member.
    pub fn is_batched(&self, input: usize) -> bool {
        self.members[input].is_some()
    }

    /// An input with the batch axis in front of `rank` others, ready to broadcast. The batch axis
    /// has extent 1 if all members share the input.
    pub fn aligned(&self, input: usize, rank: usize) -> Array {
        let array = self.members[input].as_ref().unwrap_or(self.inputs[input]);
        let mut layout = array.layout().clone();
        while layout.rank() <= rank {
            layout = layout.insert_axis(self.is_batched(input).into(), 1, 0);
        }
        array.view(layout)
    }

    /// Every input, [aligned](Self::aligned) to `rank` axes.
    pub fn all_aligned(&self, rank: usize) -> Vec<Array> {
        (0..self.inputs.len()).map(|input| self.aligned(input, rank)).collect()
    }

    /// An input with a batch axis of full extent in front.
    pub fn full(&self, input: usize) -> Result<Array> {
        let shape = self.inputs[input].shape();
        self.aligned(input, shape.len()).expand(&self.shape(shape))
    }

    /// A member's shape with the batch axis in front.
    pub fn shape(&self, shape: &[usize]) -> Shape {
        std::iter::once(self.size).chain(shape.iter().copied()).collect()
    }
}

pub(crate) fn apply(
    level: &Level,
    size: usize,
    primitive: &dyn Operation,
    inputs: &[&Array],
) -> Result<Outputs<Array>> {
    let outputs = primitive.batch_rule(&Batch::new(level, size, inputs))?;
    outputs.into_iter().map(|members| wrap(level, members)).collect()
}

/// The array that stands for each subarray of `members` along its first axis.
pub(crate) fn wrap(level: &Level, mut members: Array) -> Result<Array> {
    let frame = |members: &Array| Meta {
        layout: members.layout().permute(1..members.ndim()),
        ..Meta::of(members)
    };
    if !companion::is_dense(&frame(&members).layout) {
        members = members.copy()?;
    }
    let array = Array::placeholder(frame(&members), members.is_writable());
    array.cell().set(level, Some(Value::Companion(members)));
    Ok(array)
}

pub(crate) fn write(
    level: &Level,
    size: usize,
    write: &Write,
    target: &Array,
    inputs: &[&Array],
) -> Result<()> {
    let owner = target.owner();
    if !owner.cell().has(level) {
        ensure!(
            owner.storage().born >= level.began(),
            Value,
            "each member of vmap's batch would write its own values to one array from outside \
             the function; make the array inside it, or pass it as a mapped argument"
        );
        let members = companion::batch(&Meta::of(owner), size, owner)?;
        owner.settle_all()?;
        owner.storage().supersede();
        owner.cell().set(level, Some(Value::Companion(members)));
    }
    let (written, batch) = ([target], Batch::new(level, size, inputs));
    let members = Batch::new(level, size, &written).aligned(0, target.ndim());
    match write {
        Write::Assign => write.apply(&members, &[&batch.aligned(0, target.ndim())]),
        Write::Scatter(picks) => picks.batch_write(Write::Scatter, &members, &batch),
        Write::ScatterAdd(picks) => picks.batch_write(Write::ScatterAdd, &members, &batch),
    }
}
