//! Nested arrays, as the inputs and outputs of transformed functions.

use crate::Array;

/// Arrays in some nesting: an array, or vectors, fixed-size arrays and tuples of trees.
///
/// Implement it for a struct of parameters to pass that through transforms.
pub trait Tree: Sized {
    /// Appends the arrays, in a fixed order.
    fn push_leaves(&self, leaves: &mut Vec<Array>);

    /// The same nesting, with the next of `leaves` in place of each array.
    fn rebuild(&self, leaves: &mut dyn Iterator<Item = Array>) -> Self;

    /// Whether the two differ in their arrays alone, so that a plan for one serves the other.
    /// Compare lengths, and every field that is not an array.
    fn is_like(&self, other: &Self) -> bool;

    /// The arrays, in order.
    fn leaves(&self) -> Vec<Array> {
        let mut leaves = Vec::new();
        self.push_leaves(&mut leaves);
        leaves
    }

    /// The same nesting of other arrays.
    fn with_leaves(&self, leaves: Vec<Array>) -> Self {
        self.rebuild(&mut leaves.into_iter())
    }
}

impl Tree for Array {
    fn push_leaves(&self, leaves: &mut Vec<Array>) {
        leaves.push(self.clone());
    }

    fn rebuild(&self, leaves: &mut dyn Iterator<Item = Array>) -> Self {
        leaves.next().expect("there is an array for each leaf")
    }

    fn is_like(&self, _: &Self) -> bool {
        true
    }
}

impl<T: Tree> Tree for Vec<T> {
    fn push_leaves(&self, leaves: &mut Vec<Array>) {
        self.iter().for_each(|item| item.push_leaves(leaves));
    }

    fn rebuild(&self, leaves: &mut dyn Iterator<Item = Array>) -> Self {
        self.iter().map(|item| item.rebuild(leaves)).collect()
    }

    fn is_like(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.is_like(b))
    }
}

impl<T: Tree, const N: usize> Tree for [T; N] {
    fn push_leaves(&self, leaves: &mut Vec<Array>) {
        self.iter().for_each(|item| item.push_leaves(leaves));
    }

    fn rebuild(&self, leaves: &mut dyn Iterator<Item = Array>) -> Self {
        self.each_ref().map(|item| item.rebuild(leaves))
    }

    fn is_like(&self, other: &Self) -> bool {
        self.iter().zip(other).all(|(a, b)| a.is_like(b))
    }
}

impl Tree for () {
    fn push_leaves(&self, _: &mut Vec<Array>) {}

    fn rebuild(&self, _: &mut dyn Iterator<Item = Array>) {}

    fn is_like(&self, _: &Self) -> bool {
        true
    }
}

macro_rules! tuple_trees {
    ($(($($T:ident $at:tt),+))+) => {$(
        impl<$($T: Tree),+> Tree for ($($T,)+) {
            fn push_leaves(&self, leaves: &mut Vec<Array>) {
                $(self.$at.push_leaves(leaves);)+
            }

            fn rebuild(&self, leaves: &mut dyn Iterator<Item = Array>) -> Self {
                ($(self.$at.rebuild(leaves),)+)
            }

            fn is_like(&self, other: &Self) -> bool {
                $(self.$at.is_like(&other.$at))&&+
            }
        }
    )+};
}

tuple_trees!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
