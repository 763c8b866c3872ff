//! Plans inside a plan, for control flow that depends on values.

use std::sync::Arc;

use super::{Plan, recorder};
use crate::{Array, Result, transform::Flat};

/// A plan whose captured arrays belong to the function around it.
pub(crate) fn plan(arguments: &[Array], function: &Flat<'_>) -> Result<Plan> {
    Ok(Plan::new(recorder::record(arguments, |stand_ins| Ok((function(stand_ins)?, ())))?.0))
}

/// Records a step that hands `inputs` and the plans to `control`, and fills `results` with what
/// that returns.
pub(crate) fn defer<const N: usize>(
    name: &str,
    plans: [Plan; N],
    inputs: &[Array],
    results: Vec<Array>,
    control: impl Fn([&Flat<'_>; N], &[Array]) -> Result<Vec<Array>> + Send + Sync + 'static,
) -> Result<Vec<Array>> {
    let (input_count, result_count) = (inputs.len(), results.len());
    let (mut read, mut written, mut description) =
        (inputs.to_vec(), results.clone(), format!("{name}:"));
    for plan in &plans {
        read.extend_from_slice(&plan.captured);
        written.extend(
            plan.captured
                .iter()
                .enumerate()
                .filter(|&(at, _)| plan.writes_captured(at))
                .map(|(_, x)| x.clone()),
        );
        description += &format!("\n{plan}").replace('\n', "\n    ");
    }
    let action = move |read: &[Array], written: &[Array]| {
        let (inputs, mut rest) = read.split_at(input_count);
        let calls = plans.each_ref().map(|plan| {
            let captured = rest.split_off(..plan.captured.len()).unwrap_or_default();
            move |arguments: &[Array]| plan.run_with(arguments, captured)
        });
        let values = control(calls.each_ref().map(|call| call as &Flat<'_>), inputs)?;
        written[..result_count]
            .iter()
            .zip(values)
            .try_for_each(|(result, value)| result.assign(value))
    };
    recorder::defer(description, &read, &written, Arc::new(action))?;
    Ok(results)
}
