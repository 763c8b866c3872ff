//! Keeps the plans that were used last, since making one costs many transforms.

use std::{
    any::Any,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use super::{Real, complex::ComplexPlan, real::RealPlan};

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

pub(super) fn plan<T: Real>(form: Form, length: usize) -> Arc<Plan<T>> {
    if let Some(plan) = recall(form, length) {
        return plan;
    }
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
    plan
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
        let first = plan::<f32>(Form::FromReal, 6);
        assert!(Arc::ptr_eq(&first, &plan(Form::FromReal, 6)));
        (1..=MOST_PLANS).for_each(|length| drop(plan::<f64>(Form::FromReal, length)));
        assert_eq!((entries().len(), Arc::strong_count(&first)), (MOST_PLANS, 1));
    }
}
