//! A plan as text.

use std::fmt::{self, Write};

use arrax_base::{
    Tuple,
    kernel::{Call, Expr, Home, Kernel, Layer, Op, Place, Reduction, Stage, StoredKernel},
};

use super::{
    Plan,
    step::{Access, Action, Role, Step},
};
use crate::{DType, Scalar};

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |kernel: &StoredKernel| match kernel {
            StoredKernel::Sequence(sequence) => sequence.calls.len(),
            _ => 1,
        };
        let kernels: usize = self.graph.steps.iter().filter_map(Step::kernel).map(count).sum();
        writeln!(f, "{kernels} kernel{}", if kernels == 1 { "" } else { "s" })?;
        self.graph.steps.iter().try_for_each(|step| self.write_step(f, step))?;
        write!(f, "return {}", self.names(&self.graph.results).join(", "))
    }
}

impl Plan {
    fn names(&self, accesses: &[Access]) -> Vec<String> {
        let name = |access: &Access| match self.graph.buffers[access.buffer].role {
            Role::Argument(position) => format!("argument{position}"),
            Role::Captured(position) => format!("captured{position}"),
            Role::Constant(_) => format!("constant{}", access.buffer),
            Role::Local => format!("buffer{}", access.buffer),
        };
        accesses.iter().map(name).collect()
    }

    fn write_step(&self, f: &mut fmt::Formatter<'_>, step: &Step) -> fmt::Result {
        let (inputs, outputs) = (self.names(&step.inputs), self.names(&step.outputs));
        let inner =
            |f: &mut fmt::Formatter<'_>, local, kernel, read: &[Place], written: &[Place]| {
                let name = |place: &Place| match place.home {
                    Home::Input(position) => inputs[position].clone(),
                    Home::Output(position) => outputs[position].clone(),
                    Home::Local(position) => format!("{local}{position}"),
                };
                let target = |place: &Place| typed(&name(place), place.dtype, place.layout.shape());
                let targets: Vec<_> = written.iter().map(target).collect();
                let read: Vec<_> = read.iter().map(name).collect();
                writeln!(f, "    {} = {}", targets.join(", "), describe(kernel, &read))
            };
        match &step.action {
            Action::Draw(_) => Ok(()),
            Action::Deferred(description, _) => writeln!(f, "{description}"),
            Action::Kernel(StoredKernel::Pipeline(pipeline)) => {
                writeln!(f, "for each block of {} rows:", pipeline.rows)?;
                pipeline.stages.iter().try_for_each(|Stage { kernel, inputs, output }| {
                    inner(f, "block", kernel, inputs, std::slice::from_ref(output))
                })
            }
            Action::Kernel(StoredKernel::Sequence(sequence)) => {
                writeln!(f, "as one graph:")?;
                sequence.calls.iter().try_for_each(|Call { kernel, inputs, outputs, .. }| {
                    inner(f, "local", kernel, inputs, outputs)
                })
            }
            Action::Kernel(kernel) => {
                let target = |(name, output): (&String, &Access)| {
                    typed(name, output.dtype, output.layout.shape())
                };
                let targets: Vec<_> = outputs.iter().zip(&step.outputs).map(target).collect();
                writeln!(f, "{} = {}", targets.join(", "), describe(kernel, &inputs))
            }
        }
    }
}

fn typed(name: &str, dtype: DType, shape: &[usize]) -> String {
    format!("{name}: {dtype}{}", Tuple(shape))
}

fn lowercase(item: impl fmt::Debug) -> String {
    format!("{item:?}").to_lowercase()
}

fn describe(kernel: &StoredKernel, inputs: &[String]) -> String {
    match kernel.as_kernel() {
        Kernel::Map(expr) => formula(expr, inputs),
        Kernel::Reduce(reduce) => {
            let name = match reduce.reduction {
                Reduction::Fold(function) => format!("{}.reduce", lowercase(function)),
                other => lowercase(other),
            };
            let total =
                format!("{name}({} over {})", formula(reduce.terms, inputs), Tuple(reduce.shape));
            reduce.finish.map_or(total.clone(), |finish| formula(finish, &[total]))
        }
        other => format!("{}({})", kernel_name(other), inputs.join(", ")),
    }
}

/// What kind of kernel this is, in a word.
pub(crate) fn kernel_name(kernel: Kernel<'_>) -> &'static str {
    match kernel {
        Kernel::Map(_) => "elementwise",
        Kernel::Reduce(_) => "reduction",
        Kernel::Pipeline(_) => "rows",
        Kernel::Sequence(_) => "graph",
        Kernel::Transfer => "transfer",
        Kernel::Scan { .. } => "scan",
        Kernel::Gather(_) => "gather",
        Kernel::Scatter { .. } => "scatter",
        Kernel::Compress => "compress",
        Kernel::Nonzero => "nonzero",
        Kernel::Matmul => "matmul",
        Kernel::Sparse(_) => "sparse",
        Kernel::OnePass(_) => "pass",
        Kernel::Linalg(_) => "linalg",
        Kernel::Softmax { .. } => "softmax",
        Kernel::Fourier(_) => "fourier",
        Kernel::Correlate { .. } => "correlate",
        Kernel::Convolution(_) => "convolution",
        Kernel::Pooling(_) => "pooling",
        Kernel::Detection(_) => "detection",
        Kernel::Resample(_) => "resample",
        Kernel::Random(..) => "random",
        Kernel::Sort(_) => "sort",
        Kernel::Partition { .. } => "partition",
        Kernel::SearchSorted { .. } => "searchsorted",
        Kernel::Layer(Layer::Attention { .. }) => "attention",
        Kernel::Layer(Layer::Recurrence(_)) => "recurrence",
        Kernel::Layer(Layer::Standardize { .. }) => "standardize",
    }
}

/// Nested calls. A value that is used twice gets a name, so that the text stays short.
fn formula(expr: &Expr, inputs: &[String]) -> String {
    let mut uses = vec![0; expr.nodes().len()];
    expr.nodes()
        .iter()
        .flat_map(|node| node.op.operands())
        .for_each(|operand| uses[operand.index()] += 1);
    let (mut texts, mut definitions) = (Vec::<String>::new(), String::new());
    for (position, node) in expr.nodes().iter().enumerate() {
        let operands: Vec<_> =
            node.op.operands().map(|operand| texts[operand.index()].as_str()).collect();
        let call = |name: String| format!("{name}({})", operands.join(", "));
        let mut text = match node.op {
            Op::Input(input) => inputs[usize::from(input)].clone(),
            Op::Constant(bytes) if node.dtype == DType::Float32 => {
                (Scalar::from_bytes(&bytes, node.dtype).to_f64() as f32).to_string()
            }
            Op::Constant(bytes) => Scalar::from_bytes(&bytes, node.dtype).to_string(),
            Op::Index(from_end) => format!("index(-{})", from_end + 1),
            Op::Cast(_) => call(node.dtype.to_string()),
            Op::Unary(function, _) => call(lowercase(function)),
            Op::Binary(function, ..) => call(lowercase(function)),
            Op::Select(..) => call("where".into()),
        };
        if uses[position] > 1 && text.contains(' ') {
            _ = write!(
                definitions,
                "{} v{position} = {text}",
                if definitions.is_empty() { " with" } else { "," }
            );
            text = format!("v{position}");
        }
        texts.push(text);
    }
    texts.pop().unwrap_or_default() + &definitions
}
