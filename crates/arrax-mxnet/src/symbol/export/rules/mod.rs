//! What each of our operators is in MXNet's.

mod attention;
mod elementwise;
mod index;
mod layers;
mod reduce;
mod shape;

use arrax::{
    Result,
    table::{Operator, Value},
};
use arrax_base::{bail, ensure};

use super::{
    build::{Tensor, node},
    extent::Extent,
    number::Number,
    step::Step,
    translator::Item,
};
use crate::symbol::{Symbol, node::Entry};

type Rule = fn(&Step<'_>) -> Result<Tensor>;

/// Whether a call on constants gives a constant.
pub fn can_fold(operator: &Operator) -> bool {
    const OF_VALUES: [&str; 12] = [
        "arithmetic",
        "copy",
        "detach",
        "flatten",
        "getitem",
        "guard",
        "item",
        "setitem",
        "shape",
        "size",
        "slice",
        "weak",
    ];
    match operator.namespace() {
        "internal" => OF_VALUES.contains(&operator.name),
        "npx" => !["dropout", "leaky_relu", "rnn", "batch_norm"].contains(&operator.name),
        namespace => namespace != "random",
    }
}

/// An item for each result of a call.
pub fn translate(step: &Step<'_>) -> Result<Vec<Item>> {
    let name = match step.call.operator.namespace() {
        "" => step.call.operator.name.into(),
        namespace => format!("{namespace}.{}", step.call.operator.name),
    };
    let tensors = |tensors: Vec<Tensor>| tensors.into_iter().map(Item::Tensor).collect();
    let extent = |extent: Extent| Item::Number(extent.into());
    let number = |key: usize| step.number(&step.value(key));
    let items = match name.as_str() {
        "internal.shape" => step.input(0)?.shape.into_iter().map(extent).collect(),
        "internal.size" => vec![extent(Extent::product(&step.input(0)?.shape))],
        "internal.slice" => vec![Item::Slice(index::bounds(step)?)],
        "internal.arithmetic" => {
            let (Some(a), Some(b), &Value::Register(result)) =
                (number(1), number(2), &step.call.result)
            else {
                bail!(Value, "an operand that is not a number")
            };
            let example = step.constant(step.listing.example(result))?;
            vec![Item::Number(Number::derive(&step.word(0), [a, b], example))]
        }
        "internal.guard" => {
            number(0).inspect(|number| step.guard(number));
            return Ok(Vec::new());
        }
        "internal.call" => tensors(inline(step)?),
        // A cast that had nothing to do gives back the array itself.
        "asarray" | "astype" | "ascontiguousarray"
            if matches!(step.call.result, Value::Array(_)) =>
        {
            return Ok(Vec::new());
        }
        "split" | "unstack" => tensors(index::split(step)?),
        "npx.rnn" => tensors(layers::rnn(step)?),
        name => {
            let families =
                [elementwise::rule, shape::rule, index::rule, reduce::rule, layers::rule];
            let Some(rule) = families.iter().find_map(|family| family(name)) else {
                bail!(Value, "there is no translation for it")
            };
            vec![Item::Tensor(step.cast(&rule(step)?, step.result()?.dtype()))]
        }
    };
    step.check_all_read().map(|()| items)
}

/// Copies in a graph that was imported.
fn inline(step: &Step<'_>) -> Result<Vec<Tensor>> {
    let (function, mut arguments, mut results) =
        (step.value(0), step.value(1), step.call.result.clone());
    let symbol = match &function {
        Value::Function(function) => function.subject::<Symbol>(),
        _ => None,
    };
    let (Some(symbol), Some(arguments), Some(results)) =
        (symbol, arguments.items(), results.items())
    else {
        bail!(Value, "a transformed function")
    };
    let (mut arguments, mut places) = (arguments.iter(), Vec::new());
    let moved = |entry: &Entry, places: &[Entry]| Entry {
        output: places[entry.node].output + entry.output,
        ..places[entry.node]
    };
    for node in symbol.nodes() {
        let place = match node.operator.is_none().then(|| arguments.next()).flatten() {
            Some(argument) => {
                let argument = step.tensor(argument)?;
                ensure!(argument.rank() > 0, Value, "an array without axes given to a graph");
                step.leaving(&argument)
            }
            None => {
                let mut copy = node.reading(|input| moved(input, &places));
                copy.name = format!("{}_{}", node.name, step.nodes.borrow().len());
                step.push(copy)
            }
        };
        places.push(place);
    }
    let output = |(head, result): (&Entry, &Value)| {
        let &Value::Register(register) = result else { bail!(Value, "a transformed function") };
        let mut output = step.entered(step.unknown(moved(head, &places), register));
        if output.rank() == 0 {
            output.entry = node!(step, "Reshape", [&output], shape = vec![1]);
        }
        Ok(output)
    };
    symbol.heads().iter().zip(results.iter()).map(output).collect()
}
