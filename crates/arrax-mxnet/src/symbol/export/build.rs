//! The pieces that rules are written with.
//!
//! MXNet's classic operators know neither booleans nor arrays without axes. So in the graph a
//! boolean is a `float32` 0 or 1, and an array without axes has shape `(1,)`.

use arrax::{DType, Scalar};
use arrax_base::Tuple;

use super::{
    extent::{Extent, broadcast},
    translator::Translator,
};
use crate::symbol::node::{Entry, Node};

/// An array in the graph, with the shape and the dtype that the function sees.
#[derive(Clone)]
pub struct Tensor {
    pub entry: Entry,
    pub shape: Vec<Extent>,
    pub dtype: DType,
}

impl Tensor {
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// Another entry of the same shape and dtype.
    pub fn like(&self, entry: Entry) -> Self {
        Self { entry, ..self.clone() }
    }

    /// Another entry of the same dtype, and of this shape after `change`.
    pub fn changed(&self, entry: Entry, change: impl FnOnce(&mut Vec<Extent>)) -> Self {
        let mut result = self.like(entry);
        change(&mut result.shape);
        result
    }

    pub fn into_boolean(self) -> Self {
        Self { dtype: DType::Bool, ..self }
    }
}

impl From<&Tensor> for Entry {
    fn from(tensor: &Tensor) -> Self {
        tensor.entry
    }
}

/// The dtype that stands for another in the graph.
pub fn stored(dtype: DType) -> DType {
    if dtype.is_bool() { DType::Float32 } else { dtype }
}

/// A value that can be an operator's parameter.
pub trait Spell {
    fn spell(&self) -> String;
}

macro_rules! spellings {
    ($($($type:ty),+ => |$value:ident| $text:expr;)+) => {$($(
        impl Spell for $type {
            fn spell(&self) -> String {
                let $value = self;
                $text
            }
        }
    )+)+};
}

spellings! {
    i32, isize, usize, &str, String, DType => |value| value.to_string();
    bool => |value| if *value { "True" } else { "False" }.into();
    f64 => |value| format!("{value:?}").to_lowercase();
    Scalar => |value| value.to_f64().spell();
}

impl<T: Spell> Spell for Option<T> {
    fn spell(&self) -> String {
        self.as_ref().map_or("None".into(), T::spell)
    }
}

impl<T: Spell> Spell for Vec<T> {
    fn spell(&self) -> String {
        Tuple(&self.iter().map(T::spell).collect::<Vec<_>>()).to_string()
    }
}

/// Adds a node, and gives its first output: `node!(translator, "tile", [&x], reps = vec![2])`.
macro_rules! node {
    ($to:expr, $operator:expr, [$($input:expr),*] $(, $key:ident = $value:expr)* $(,)?) => {
        node!($to, $operator, vec![$($input.into()),*] $(, $key = $value)*)
    };
    ($to:expr, $operator:expr, $inputs:expr $(, $key:ident = $value:expr)* $(,)?) => {
        $to.add($operator, $inputs, vec![
            $((stringify!($key), $crate::symbol::export::build::Spell::spell(&$value))),*
        ])
    };
}
pub(super) use node;

impl Translator<'_> {
    pub fn add(&self, operator: &str, inputs: Vec<Entry>, settings: Vec<(&str, String)>) -> Entry {
        let number = self.nodes.borrow().len();
        self.push(Node {
            name: format!("{}_{number}", operator.trim_start_matches('_').to_lowercase()),
            operator: Some(operator.into()),
            attributes: settings.into_iter().collect(),
            inputs,
        })
    }

    pub fn push(&self, node: Node) -> Entry {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(node);
        Entry::of(nodes.len() - 1)
    }

    pub fn unary(&self, operator: &str, x: &Tensor) -> Tensor {
        x.like(node!(self, operator, [x]))
    }

    pub fn detached(&self, x: &Tensor) -> Tensor {
        self.unary("BlockGrad", x)
    }

    /// An operator that broadcasts two arrays of one dtype.
    pub fn binary(&self, operator: &str, a: &Tensor, b: &Tensor) -> Tensor {
        a.changed(node!(self, operator, [a, b]), |shape| *shape = broadcast(&a.shape, &b.shape))
    }

    pub fn with_scalar(&self, operator: &str, x: &Tensor, scalar: f64) -> Tensor {
        x.like(node!(self, operator, [x], scalar = scalar))
    }

    pub fn select(&self, condition: &Tensor, a: &Tensor, b: &Tensor) -> Tensor {
        let shape = broadcast(&condition.shape, &broadcast(&a.shape, &b.shape));
        Tensor { entry: node!(self, "_npi_where", [condition, a, b]), shape, dtype: a.dtype }
    }

    pub fn cast(&self, x: &Tensor, dtype: DType) -> Tensor {
        if dtype.is_bool() && !x.dtype.is_bool() {
            let is_nonzero = self.with_scalar("_not_equal_scalar", x, 0.0);
            return self.cast(&is_nonzero, stored(dtype)).into_boolean();
        }
        let is_same = stored(x.dtype) == stored(dtype);
        let entry = if is_same { x.entry } else { node!(self, "Cast", [x], dtype = dtype) };
        Tensor { dtype, ..x.like(entry) }
    }

    pub fn scalar(&self, value: Scalar, dtype: DType) -> Tensor {
        self.full(&[], value, dtype)
    }

    pub fn full(&self, shape: &[Extent], value: Scalar, dtype: DType) -> Tensor {
        let value = if dtype.is_bool() { value.is_nonzero().into() } else { value };
        let mut start: Vec<_> = shape.iter().map(|extent| extent.constant().unwrap_or(1)).collect();
        let start_shape = start.iter().copied().map(Extent::of).collect();
        start.resize(shape.len().max(1), 1);
        let entry = node!(self, "_full", [], shape = start, value = value, dtype = stored(dtype));
        self.broadcast_to(&Tensor { entry, shape: start_shape, dtype }, shape)
    }

    /// An entry, and the axis of it that has a known extent.
    pub fn locate(&self, extent: &Extent) -> (Entry, usize) {
        if let Some(axis) = extent.axis() {
            return (self.sources[&axis.array], axis.index);
        }
        let factors = extent.axes.iter().copied().map(Extent::free);
        let shape: Vec<_> = factors.chain([Extent::of(extent.factor)]).collect();
        let block = self.full(&shape, 0.into(), DType::Float32);
        (node!(self, "Reshape", [&block], shape = vec![-1]), 0)
    }

    /// Repeats the axes of extent 1 to a shape, which is unknown only where that of `x` is.
    pub fn broadcast_to(&self, x: &Tensor, shape: &[Extent]) -> Tensor {
        let mut x = (x.rank()..shape.len()).fold(x.clone(), |x, _| self.insert_axis(&x, 0));
        for (axis, extent) in shape.iter().enumerate() {
            if x.shape[axis] != *extent {
                let (source, its_axis) = self.locate(extent);
                let (own, its) = (vec![axis], vec![its_axis]);
                x.entry =
                    node!(self, "broadcast_like", [&x, source], lhs_axes = own, rhs_axes = its);
                x.shape[axis] = extent.clone();
            }
        }
        x
    }

    /// The `int64` numbers from 0, along the first of `rank` axes, for an axis of an entry.
    pub fn positions(
        &self,
        (source, axis): (Entry, usize),
        extent: &Extent,
        rank: usize,
    ) -> Tensor {
        let zero = self.scalar(0.into(), DType::Int64);
        let ruler = node!(
            self,
            "broadcast_like",
            [&zero, source],
            lhs_axes = vec![0],
            rhs_axes = vec![axis]
        );
        let entry = node!(self, "_contrib_arange_like", [ruler], axis = 0);
        let positions = self.detached(&zero.changed(entry, |shape| shape.push(extent.clone())));
        (1..rank).fold(positions, |x, axis| self.insert_axis(&x, axis))
    }

    /// The position of each element along an axis, in a form that broadcasts to `x`.
    pub fn positions_in(&self, x: &Tensor, axis: usize) -> Tensor {
        self.positions((x.entry, axis), &x.shape[axis], x.rank() - axis)
    }

    pub fn insert_axis(&self, x: &Tensor, axis: usize) -> Tensor {
        let entry =
            if x.rank() > 0 { node!(self, "expand_dims", [x], axis = axis) } else { x.entry };
        x.changed(entry, |shape| shape.insert(axis, Extent::ONE))
    }

    pub fn remove_axis(&self, x: &Tensor, axis: usize) -> Tensor {
        let entry =
            if x.rank() > 1 { node!(self, "squeeze", [x], axis = vec![axis]) } else { x.entry };
        x.changed(entry, |shape| _ = shape.remove(axis))
    }

    pub fn transpose(&self, x: &Tensor, axes: Vec<usize>) -> Tensor {
        if axes.is_sorted() {
            return x.clone();
        }
        let shape = axes.iter().map(|&axis| x.shape[axis].clone()).collect();
        Tensor { entry: node!(self, "transpose", [x], axes = axes), shape, dtype: x.dtype }
    }

    pub fn move_axis(&self, x: &Tensor, from: usize, to: usize) -> Tensor {
        let mut axes: Vec<_> = (0..x.rank()).filter(|&axis| axis != from).collect();
        axes.insert(to, from);
        self.transpose(x, axes)
    }

    pub fn concatenate(&self, parts: &[Tensor], axis: usize) -> Tensor {
        let first = &parts[0];
        for part in parts {
            let others = first.shape.iter().zip(&part.shape).enumerate();
            others.filter(|&(at, _)| at != axis).for_each(|(_, (a, b))| self.imply(a, b));
        }
        let extents = || parts.iter().map(|part| &part.shape[axis]);
        let are_alike = extents().all(|own| own.is_known() && own.axes == first.shape[axis].axes);
        let total = match are_alike {
            true => Extent {
                factor: extents().map(|own| own.factor).sum(),
                ..first.shape[axis].clone()
            },
            false => Extent::UNKNOWN,
        };
        let inputs = parts.iter().map(Entry::from).collect();
        let entry = node!(self, "Concat", inputs, dim = axis, num_args = parts.len());
        first.changed(entry, |shape| shape[axis] = total)
    }

    /// Folds some axes, which are in order.
    pub fn reduce(&self, operator: &str, x: &Tensor, axes: &[usize], keepdims: bool) -> Tensor {
        // MXNet takes no axes to mean all.
        if axes.is_empty() {
            return x.clone();
        }
        let entry = node!(self, operator, [x], axis = axes.to_vec(), keepdims = keepdims);
        x.changed(entry, |shape| {
            for &axis in axes.iter().rev() {
                shape.splice(axis..=axis, keepdims.then_some(Extent::ONE));
            }
        })
    }

    /// The product of two matrices or stacks of them, which have one dtype.
    pub fn matmul(&self, a: &Tensor, b: &Tensor) -> Tensor {
        let ((a_stack, a_last), (b_stack, b_last)) =
            (a.shape.split_at(a.rank() - 2), b.shape.split_at(b.rank() - 2));
        self.imply(&a_last[1], &b_last[0]);
        let operator = match b_stack {
            [] => "dot",
            _ if a_stack == b_stack && a_stack.iter().all(Extent::is_known) => "batch_dot",
            _ => "_npi_matmul",
        };
        let shape = [broadcast(a_stack, b_stack), vec![a_last[0].clone(), b_last[1].clone()]];
        Tensor { entry: node!(self, operator, [a, b]), shape: shape.concat(), dtype: a.dtype }
    }
}
