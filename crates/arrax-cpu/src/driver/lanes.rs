//! The space of a kernel that turns each lane along one axis into a lane of the same length.

use super::{Space, Tiling, Walk};
use crate::Operand;

/// An input and an output of one shape that is not empty, with one axis set apart.
pub(crate) struct Lanes {
    pub space: Space,
    /// The axis that lanes run along, which is absent if its extent is 1.
    pub axis: Option<usize>,
}

impl Lanes {
    pub(crate) const INPUT: usize = 0;
    pub(crate) const OUTPUT: usize = 1;

    pub(crate) fn new(input: &Operand<'_>, output: &Operand<'_>, axis: usize) -> Self {
        let mut space = Space::new(output.layout.shape());
        space.add(input);
        space.add(output);
        // Counting along the axis keeps it from merging, and marks it among the sorted ones.
        let counter = space.add_counter(|other| (other == axis).into());
        space.simplify(Self::INPUT..counter);
        let axis = space.axes().find(|&axis| space.stride(counter, axis) != 0);
        Self { space, axis }
    }

    /// The axes that tell lanes apart, the fastest first.
    pub(crate) fn others(&self) -> impl Iterator<Item = usize> + Clone {
        self.space.axes().filter(|&axis| Some(axis) != self.axis)
    }

    /// A walk over groups of lanes.
    pub(crate) fn groups(&self, tiling: Tiling) -> Walk<'_> {
        Walk::new(&self.space, tiling, self.others())
    }
}
