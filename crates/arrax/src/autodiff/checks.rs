//! Checks of values, which must see every member of a batch and every call of a plan.

use super::{
    companion, gate,
    level::{self, Level},
};
use crate::{Array, Device, Error, Result, jit::recorder};

impl Array {
    /// The values of every member of every batch that the array stands for, for work that they steer.
    /// `None` if there are no values yet, or will be none, so checks use [`Self::check_values`].
    pub(crate) fn all_members(&self) -> Option<Self> {
        Some(self.members()).filter(|all| all.device() != Device::Meta && !recorder::is_active())
    }

    fn members(&self) -> Self {
        let is_batch = |level: &&Level| matches!(level.kind(), level::Kind::Batch { .. });
        let members = |array: Self, level| companion::of(&array, level).unwrap_or(array);
        level::active().iter().rev().filter(is_batch).fold(self.clone(), members).untracked()
    }

    /// Has `check` look at [all members](Self::all_members): now, or under `jit` in every call.
    pub(crate) fn check_values(
        &self,
        check: impl Fn(&Self) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        check_now_or_later(&[self.members()], move |all| check(&all[0]))
    }

    /// Checks that a mask is true nowhere. `describe` makes the error, and may show `evidence`.
    pub(crate) fn forbid<const N: usize>(
        &self,
        evidence: [&Self; N],
        describe: impl Fn([&Self; N]) -> Error + Send + Sync + 'static,
    ) -> Result<()> {
        let mask = gate::harmless(self)?;
        let arrays: Vec<_> = [&mask].into_iter().chain(evidence).map(Self::members).collect();
        check_now_or_later(&arrays, move |all| match all[0].any(..)?.item()? {
            true => Err(describe(std::array::from_fn(|i| &all[i + 1]))),
            false => Ok(()),
        })
    }
}

fn check_now_or_later(
    arrays: &[Array],
    check: impl Fn(&[Array]) -> Result<()> + Send + Sync + 'static,
) -> Result<()> {
    if arrays.iter().any(|array| array.device() == Device::Meta) {
        Ok(())
    } else if recorder::is_active() {
        let action = std::sync::Arc::new(move |inputs: &[Array], _: &[Array]| check(inputs));
        recorder::defer("check values".into(), arrays, &[], action)
    } else {
        check(arrays)
    }
}
