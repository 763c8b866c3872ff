//! Control flow on arrays' values.
//!
//! A condition that can be read is simply followed. Under `jit` alone, the choice is deferred to
//! plans that run inside the plan. Otherwise every way is run behind a gate, and one is selected.

use std::time::{Duration, Instant};

use arrax_base::Tuple;

use super::Flat;
use crate::{
    Array, DType, Interruption, Result,
    array::Meta,
    autodiff::{gate::gated, level},
    dispatch, ensure, error,
    jit::{nested, recorder},
};

/// How long a loop of small kernels keeps an interpreter's lock. It is longer than Python lets a
/// thread wait before that asks for the lock, since only one that has asked is sure to get it.
const TURN: Duration = Duration::from_millis(20);

/// A condition as one boolean without axes.
fn truth(condition: &Array) -> Result<Array> {
    ensure!(
        condition.size() == 1,
        Value,
        "a condition must be one value, not of shape {}",
        Tuple(condition.shape())
    );
    condition.detach().cast(DType::Bool)?.reshape(&[] as &[usize])
}

fn known(truth: &Array) -> Result<Option<bool>> {
    (truth.storage().has_data() && !recorder::is_active()).then(|| truth.item()).transpose()
}

fn can_defer() -> bool {
    recorder::is_active() && level::active().is_empty()
}

fn check_alike(what: &str, first: &[Array], second: &[Array]) -> Result<()> {
    let describe = |arrays: &[Array]| {
        arrays
            .iter()
            .map(|x| format!("{}{}", x.dtype(), Tuple(x.shape())))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let is_alike = first.len() == second.len()
        && first.iter().zip(second).all(|(a, b)| (a.dtype(), a.shape()) == (b.dtype(), b.shape()));
    ensure!(
        is_alike,
        Type,
        "{what} must agree in shapes and dtypes, unlike [{}] and [{}]",
        describe(first),
        describe(second)
    );
    Ok(())
}

/// New arrays for a deferred step to fill.
fn blanks(models: &[Array]) -> Result<Vec<Array>> {
    let blank = |x: &Array| Array::uninit(Meta::new(x.shape(), x.dtype(), x.device())?);
    models.iter().map(|model| Ok(blank(model)?.flagged_like(model))).collect()
}

fn select(condition: &Array, chosen: &[Array], otherwise: &[Array]) -> Result<Vec<Array>> {
    chosen
        .iter()
        .zip(otherwise)
        .map(|(a, b)| Ok(crate::where_(condition, a, b)?.flagged_like(a)))
        .collect()
}

pub(crate) fn cond(condition: &Array, then: &Flat<'_>, otherwise: &Flat<'_>) -> Result<Vec<Array>> {
    let condition = truth(condition)?;
    if let Some(holds) = known(&condition)? {
        return if holds { then(&[]) } else { otherwise(&[]) };
    }
    if can_defer() {
        let plans = [nested::plan(&[], then)?, nested::plan(&[], otherwise)?];
        check_alike("the results of both branches", plans[0].results(), plans[1].results())?;
        let results = blanks(plans[0].results())?;
        return nested::defer("cond", plans, &[condition], results, |[then, otherwise], inputs| {
            cond(&inputs[0], then, otherwise)
        });
    }
    let chosen = gated(&condition, || then(&[]))?;
    let others = gated(&crate::logical_not(&condition)?, || otherwise(&[]))?;
    check_alike("the results of both branches", &chosen, &others)?;
    select(&condition, &chosen, &others)
}

/// `step` gives the next state and then any outputs. The result is the last state and then the
/// stacked outputs, padded with zeros to `limit`.
pub(crate) fn while_loop(
    test: &Flat<'_>,
    step: &Flat<'_>,
    initial: &[Array],
    limit: Option<usize>,
) -> Result<Vec<Array>> {
    if can_defer() {
        return defer_loop(test, step, initial, limit);
    }
    let needs_limit = || {
        error!(Value, "under jit, a loop that is differentiated or batched needs `max_iterations`")
    };
    if recorder::is_active() {
        limit.ok_or_else(needs_limit)?;
    }
    repeat(test, step, initial, limit, &|state| match dry_run(step, state) {
        // A step that reads values cannot be tried out, and must not fail a loop that never took it.
        Err(error) if !recorder::is_active() && !Interruption::is_cause_of(&error) => {
            Ok(Vec::new())
        }
        results => Ok(results?.into_iter().skip(state.len()).collect()),
    })
}

/// Runs a loop. If it takes no step, `models` tells the outputs' shapes from the state.
fn repeat(
    test: &Flat<'_>,
    step: &Flat<'_>,
    initial: &[Array],
    limit: Option<usize>,
    models: &Flat<'_>,
) -> Result<Vec<Array>> {
    let (mut state, mut rows, mut is_going) = (copies(initial)?, Vec::new(), None::<Array>);
    let mut turn_began = Instant::now();
    for _ in 0..limit.unwrap_or(usize::MAX) {
        if turn_began.elapsed() > TURN {
            dispatch::blocking(|| ());
            turn_began = Instant::now();
        }
        let holds = truth(
            test(&state)?.first().ok_or_else(|| error!(Type, "the condition gives no array"))?,
        )?;
        let going = is_going.map_or_else(|| Ok(holds.clone()), |earlier| earlier & &holds)?;
        let is_any_going = |members: Array| members.any(..)?.item::<bool>();
        let (goes_on, is_certain) = match known(&going)? {
            Some(goes_on) => (goes_on, true),
            None => (going.all_members().map_or(Ok(true), is_any_going)?, false),
        };
        if !goes_on {
            break;
        }
        let mut next =
            if is_certain { step(&state) } else { gated(&going, || step(&copies(&state)?)) }?;
        let mut outputs = next.split_off(state.len().min(next.len()));
        check_alike("a loop's state before and after a step", &state, &next)?;
        if !is_certain {
            next = select(&going, &next, &state)?;
            outputs = select(
                &going,
                &outputs,
                &outputs.iter().map(crate::zeros_like).collect::<Result<Vec<_>>>()?,
            )?;
        }
        // A loop without outputs may run for ever, and keeps one empty row to say so.
        if !(outputs.is_empty() && rows.last().is_some_and(Vec::is_empty)) {
            rows.push(copies(&outputs)?);
        }
        let settle =
            |x: Array| if x.layout().is_contiguous() { x.into_exclusive() } else { x.copy() };
        state = next.into_iter().map(settle).collect::<Result<_>>()?;
        is_going = (!is_certain).then_some(going);
    }
    let stacked = stack_rows(&rows, limit, || models(&state))?;
    Ok([state, stacked].concat())
}

fn defer_loop(
    test: &Flat<'_>,
    step: &Flat<'_>,
    initial: &[Array],
    limit: Option<usize>,
) -> Result<Vec<Array>> {
    let state = copies(initial)?;
    let plans = [nested::plan(&state, test)?, nested::plan(&state, step)?];
    let (next, outputs) = plans[1].results().split_at(state.len().min(plans[1].results().len()));
    check_alike("a loop's state before and after a step", &state, next)?;
    ensure!(
        outputs.is_empty() || limit.is_some(),
        Value,
        "under jit, a loop with outputs needs `max_iterations`"
    );
    let stacked = |x: &Array| {
        Array::uninit(Meta::new(
            &[&[limit.unwrap_or(0)], x.shape()].concat(),
            x.dtype(),
            x.device(),
        )?)
    };
    let results = [blanks(next)?, outputs.iter().map(stacked).collect::<Result<_>>()?].concat();
    let models = outputs.to_vec();
    nested::defer("while_loop", plans, &state, results, move |[test, step], state| {
        repeat(test, step, state, limit, &|_| Ok(models.clone()))
    })
}

/// `step` takes the state and a row of each of `data`, and gives the next state and any outputs.
pub(crate) fn foreach(step: &Flat<'_>, initial: &[Array], data: &[Array]) -> Result<Vec<Array>> {
    let lengths: Vec<_> = data.iter().map(|x| x.shape().first().copied()).collect();
    let length = lengths
        .first()
        .copied()
        .flatten()
        .filter(|&first| lengths.iter().all(|&other| other == Some(first)));
    let length = length.ok_or_else(|| {
        error!(Value, "the data must have one first axis, not lengths {lengths:?}")
    })?;
    let (mut state, mut rows) = (initial.to_vec(), Vec::new());
    for at in 0..length {
        let carried = state.len();
        state.extend(data.iter().map(|x| x.select(0, at)));
        state = step(&state)?;
        ensure!(
            state.len() >= carried,
            Type,
            "a step takes {carried} arrays of state, but gives {}",
            state.len()
        );
        rows.push(copies(&state.split_off(carried))?);
    }
    let stacked = stack_rows(&rows, None, || {
        let row = |x: &Array| Array::zeroed(Meta::new(&x.shape()[1..], x.dtype(), x.device())?);
        let arguments = [state.clone(), data.iter().map(row).collect::<Result<_>>()?].concat();
        Ok(dry_run(step, &arguments)?.into_iter().skip(state.len()).collect())
    })?;
    Ok([state, stacked].concat())
}

/// A later step may write to what an earlier one gave.
fn copies(arrays: &[Array]) -> Result<Vec<Array>> {
    arrays.iter().map(|x| x.astype_with(x.dtype()).order(crate::Order::C).run()).collect()
}

/// What a function would give, without data and without its writes.
fn dry_run(function: &Flat<'_>, arguments: &[Array]) -> Result<Vec<Array>> {
    let _alone = level::hide_all();
    Ok(nested::plan(arguments, function)?.results().to_vec())
}

/// Stacks each output over the steps, up to `length`. `models` tells their shapes if there were none.
fn stack_rows(
    rows: &[Vec<Array>],
    length: Option<usize>,
    models: impl FnOnce() -> Result<Vec<Array>>,
) -> Result<Vec<Array>> {
    let models = rows.first().cloned().map_or_else(models, Ok)?;
    rows.iter().try_for_each(|row| check_alike("the outputs of all steps", &models, row))?;
    let stack = |(position, model): (usize, &Array)| {
        let shape = [&[length.unwrap_or(rows.len())], model.shape()].concat();
        let stacked = Array::zeroed(Meta::new(&shape, model.dtype(), model.device())?)?;
        rows.iter()
            .enumerate()
            .try_for_each(|(at, row)| stacked.select(0, at).assign(&row[position]))?;
        Ok(stacked)
    };
    models.iter().enumerate().map(stack).collect()
}
