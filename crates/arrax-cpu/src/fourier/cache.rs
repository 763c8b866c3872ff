//! Keeps the plans that were used last, since making one costs many transforms.

use std::{
    any::Any,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use arrax_base::Result;

use super::{Real, complex::ComplexPlan, real::RealPlan};
use crate::memory::check_room;

const MOST_PLANS: usize = 32;

/// The limit on the sum of the lengths, which the memory of the plans is proportional to.
const MOST_POINTS: usize = 1 << 22;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Complex { inverse: bool },
    FromReal,
    ToReal,
}

pub(super) enum Plan<T> {
    Complex(ComplexPlan<T>),
    FromReal(RealPlan<T>),
    ToReal(RealPlan<T>),
}

struct Entry {
    form: Form,
    length: usize,
    plan: Arc<dyn Any + Send + Sync>,
}

/// The most recent first. Only kernels take the lock, and a fork waits for those.
fn entries() -> MutexGuard<'static, Vec<Entry>> {
    static ENTRIES: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
    ENTRIES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn plan<T: Real>(form: Form, length: usize) -> Result<Arc<Plan<T>>> {
    if let Some(plan) = recall(form, length) {
        return Ok(plan);
    }
    check_room(planning_bytes::<T>(length))?;
    let plan = Arc::new(match form {
        Form::Complex { inverse } => Plan::Complex(ComplexPlan::new(length, inverse)),
        Form::FromReal => Plan::FromReal(RealPlan::new(length, false)),
        Form::ToReal => Plan::ToReal(RealPlan::new(length, true)),
    });
    let mut entries = entries();
    entries.insert(0, Entry { form, length, plan: plan.clone() });
    // The last two stay whatever their size: a long transform is often followed by its inverse.
    while entries.len() > MOST_PLANS
        || entries.len() > 2
            && entries.iter().map(|entry| entry.length).sum::<usize>() > MOST_POINTS
    {
        entries.pop();
    }
    Ok(plan)
}

/// The most that making a plan allocates, which `rustfft` does in a way that cannot fail.
///
/// A length with a large prime factor becomes a convolution of up to four times its size.
fn planning_bytes<T>(length: usize) -> usize {
    let without = |mut rest: usize, factor| {
        while rest.is_multiple_of(factor) {
            rest /= factor;
        }
        rest
    };
    let is_smooth = [2, 3, 5, 7, 11].into_iter().fold(length, without) == 1;
    length.saturating_mul(2 * size_of::<T>() * if is_smooth { 1 } else { 12 })
}

fn recall<T: Real>(form: Form, length: usize) -> Option<Arc<Plan<T>>> {
    let mut entries = entries();
    let fits =
        |entry: &Entry| (entry.form, entry.length) == (form, length) && entry.plan.is::<Plan<T>>();
    let position = entries.iter().position(fits)?;
    entries[..=position].rotate_right(1);
    entries[0].plan.clone().downcast().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_latest_plans_and_no_more() {
        let first = plan::<f32>(Form::FromReal, 6).unwrap();
        assert!(Arc::ptr_eq(&first, &plan(Form::FromReal, 6).unwrap()));
        (1..=MOST_PLANS).for_each(|length| drop(plan::<f64>(Form::FromReal, length)));
        assert_eq!((entries().len(), Arc::strong_count(&first)), (MOST_PLANS, 1));
    }
}
