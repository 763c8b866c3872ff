//! Gives a plan's results the owners that the function's had.
//!
//! Transforms know an array by its owner. A result that was only a view of some bytes would have
//! the right values, but a write to it would be differentiated wrongly.

use std::collections::HashMap;

use super::step::Access;
use crate::{Array, array::Meta};

/// The owner of one or more results.
pub(super) enum Owner {
    /// The argument at this position.
    Argument(usize),
    /// Some elements of a buffer. `model` has the flags, and `original` is the array that the
    /// function saw there, if that had real memory.
    Elements { access: Access, model: Array, original: Option<Array> },
}

/// Who owns each result.
#[derive(Default)]
pub(super) struct Ownership {
    pub owners: Vec<Owner>,
    /// For each result, the position of its owner and whether it is that array itself.
    pub results: Vec<(usize, bool)>,
}

impl Ownership {
    pub fn new(
        results: &[Array],
        arguments: &[Array],
        mut access: impl FnMut(&Array) -> Access,
    ) -> Self {
        let arguments: HashMap<_, _> = arguments.iter().map(Array::identity).zip(0..).collect();
        let (mut known, mut ownership) = (HashMap::new(), Self::default());
        for result in results {
            let owner = result.owner();
            let position = *known.entry(owner.identity()).or_insert_with(|| {
                ownership.owners.push(match arguments.get(&owner.identity()) {
                    Some(&position) => Owner::Argument(position),
                    None => Owner::Elements {
                        access: access(owner),
                        model: owner.stand_in(Meta::of(owner)),
                        original: owner.storage().has_data().then(|| owner.clone()),
                    },
                });
                ownership.owners.len() - 1
            });
            ownership.results.push((position, result.is(owner)));
        }
        ownership
    }
}
