//! Finds, while a function is being recorded, the values that need none of its arrays' data.

use arrax_base::kernel::Kernel;

use super::{ACTIVE, Recorder, Recording, unreadable, with_active};
use crate::{
    Array, Result,
    array::{Meta, storage::Origin},
    jit::{
        plan::Plan,
        results::Ownership,
        scoped::replacing,
        step::{Graph, Role},
        trace,
    },
};

/// The values that an array would have at this point of every call, if they are the same in all.
pub(crate) fn constant_value(array: &Array) -> Result<Array> {
    let storage = array.storage();
    let Some(cone) = with_active(|recorder| recorder.cone_of(array)) else {
        return Ok(array.clone());
    };
    let cone = cone.filter(|_| !trace::is_active());
    let is_value = storage.has_data() && (array.is_scalar() || storage.origin() == Origin::Foreign);
    let Some((graph, numbers)) = cone else {
        let is_written = with_active(|recorder| {
            let buffer = recorder.read(array).buffer;
            recorder.graph.steps.iter().any(|step| step.writes(buffer))
        });
        return if is_value && is_written == Some(false) {
            Ok(array.clone())
        } else {
            Err(unreadable())
        };
    };
    let results = vec![array.stand_in(Meta::of(array))];
    let ownership = Ownership::new(&results, &[], |_| graph.results[0].clone());
    let recording =
        Recording { graph, captured: Vec::new(), results, ownership, pinned: Vec::new() };
    Ok(replacing(&ACTIVE, None, || Plan::unoptimized(recording).run(&numbers)).0?.remove(0))
}

impl Recorder {
    /// The steps that lead to an array, with the arguments to run them on, unless they need data.
    fn cone_of(&mut self, array: &Array) -> Option<(Graph, Vec<Array>)> {
        let result = self.read(array);
        let mut needed = vec![false; self.graph.buffers.len()];
        needed[result.buffer] = true;
        let mut steps = Vec::new();
        for step in self.graph.steps.iter().rev() {
            if step.outputs.iter().any(|output| needed[output.buffer]) {
                step.kernel().filter(|kernel| !matches!(kernel.as_kernel(), Kernel::Random(..)))?;
                step.inputs.iter().for_each(|input| needed[input.buffer] = true);
                steps.push(step.clone());
            }
        }
        steps.reverse();

        let (mut buffers, mut numbers, mut pinned) =
            (self.graph.buffers.clone(), Vec::new(), Vec::new());
        for (buffer, is_needed) in buffers.iter_mut().zip(needed) {
            match buffer.role {
                _ if !is_needed => buffer.role = Role::Local,
                Role::Argument(position) => {
                    buffer.role = Role::Argument(numbers.len());
                    numbers.push(
                        self.numbers
                            .get(&position)
                            .filter(|number| number.storage().has_data())?
                            .clone(),
                    );
                    pinned.push(position);
                }
                Role::Captured(_) => return None,
                _ => {}
            }
        }
        self.pinned.extend(pinned);
        Some((Graph { buffers, steps, results: vec![result] }, numbers))
    }
}
