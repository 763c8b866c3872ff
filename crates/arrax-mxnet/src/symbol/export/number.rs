//! Plain numbers that a function computes from extents.

use std::rc::Rc;

use arrax::{DType, Result, Scalar};
use arrax_base::bail;

use super::{
    build::{Tensor, node},
    extent::Extent,
    facts::Fact,
    translator::Translator,
};

#[derive(Clone)]
pub enum Number {
    Plain(Scalar),
    /// Has a free axis in it.
    Extent(Extent),
    /// The function of Python's `operator` module with this name, and its value in the example.
    Derived(String, Rc<[Number; 2]>, Scalar),
}

impl From<Extent> for Number {
    fn from(extent: Extent) -> Self {
        extent.constant().map_or(Self::Extent(extent), |constant| Self::Plain(constant.into()))
    }
}

impl Number {
    /// The number as an extent, which is unknown unless it is a product.
    pub fn extent(&self) -> Extent {
        match self {
            Self::Plain(Scalar::Int(value)) => Extent::of((*value).try_into().unwrap_or(0)),
            Self::Extent(extent) => extent.clone(),
            _ => Extent::UNKNOWN,
        }
    }

    pub fn derive(name: &str, [a, b]: [Self; 2], example: Scalar) -> Self {
        let extent = match name {
            "mul" => &a.extent() * &b.extent(),
            "floordiv" => a.extent().over(&b.extent()),
            "eq" | "ne" | "lt" | "le" | "gt" | "ge" if a.extent().is(&b.extent()) => {
                return Self::Plain(example);
            }
            "mod" if a.extent().over(&b.extent()).is_known() => return Self::Plain(example),
            _ => Extent::UNKNOWN,
        };
        match extent.is_known() {
            true => extent.into(),
            false => Self::Derived(name.into(), Rc::new([a, b]), example),
        }
    }

    /// How far the number falls short of `extent`, if it was written as such a difference.
    pub fn shortfall(&self, extent: &Extent) -> Option<usize> {
        let Self::Derived(name, operands, _) = self else { return None };
        (name == "sub" && operands[0].extent().is(extent))
            .then(|| operands[1].extent().constant())?
    }
}

impl Translator<'_> {
    /// The number in the example, which the graph then has to check.
    pub fn fix_number(&self, number: &Number) -> Scalar {
        match number {
            Number::Plain(value) => *value,
            Number::Extent(extent) => self.fix(extent).into(),
            Number::Derived(_, operands, example) => {
                operands.iter().for_each(|operand| _ = self.fix_number(operand));
                *example
            }
        }
    }

    /// Holds the graph to sizes at which a number is as in the example. A comparison, such as an
    /// assertion makes, leaves as many of those as it can.
    pub fn guard(&self, number: &Number) {
        let is_kept = matches!(
            number,
            Number::Derived(name, operands, Scalar::Bool(outcome)) if self.keep(name, operands, *outcome)
        );
        if !is_kept {
            self.fix_number(number);
        }
    }

    /// Finds facts under which a comparison keeps its outcome, if it is simple enough.
    fn keep(&self, name: &str, [a, b]: &[Number; 2], outcome: bool) -> bool {
        let is_equal = matches!((name, outcome), ("eq", true) | ("ne", false));
        if is_equal && a.extent().is_known() && b.extent().is_known() {
            self.require(&a.extent(), &b.extent());
            return true;
        }
        let (axis, limit) = match ((a.extent().axis(), b), (b.extent().axis(), a)) {
            ((Some(axis), Number::Plain(Scalar::Int(limit))), _)
            | (_, (Some(axis), Number::Plain(Scalar::Int(limit)))) => (axis, *limit),
            _ => return false,
        };
        let holds_at = |extent: i128| {
            let order = match a {
                Number::Plain(_) => limit.cmp(&extent),
                _ => extent.cmp(&limit),
            };
            outcome
                == match name {
                    "lt" => order.is_lt(),
                    "le" => order.is_le(),
                    "gt" => order.is_gt(),
                    "ge" => order.is_ge(),
                    "eq" => order.is_eq(),
                    _ => order.is_ne(),
                }
        };
        let example = self.example(&Extent::free(axis)) as i128;
        // The outcome changes only next to the limit.
        for stray in (limit.saturating_sub(1)..=limit.saturating_add(1)).filter(|&at| !holds_at(at))
        {
            if (1..example).contains(&stray) {
                self.find(axis, Fact::AtLeast(stray as usize + 1));
            } else if (example..i32::MAX.into()).contains(&stray) {
                self.find(axis, Fact::AtMost(stray as usize - 1));
            }
        }
        true
    }

    /// Has the graph compute a number, as a `float64`.
    pub fn compute(&self, number: &Number) -> Result<Tensor> {
        Ok(match number {
            Number::Plain(value) => self.scalar(*value, DType::Float64),
            Number::Extent(extent) => {
                let (source, axis) = self.locate(extent);
                let shape = node!(self, "shape_array", [source]);
                let entry =
                    node!(self, "slice_axis", [shape], axis = 0, begin = axis, end = axis + 1);
                let extent = Tensor { entry, shape: Vec::new(), dtype: DType::Int64 };
                self.detached(&self.cast(&extent, DType::Float64))
            }
            Number::Derived(name, operands, _) => {
                let operator = match name.as_str() {
                    "add" => "broadcast_add",
                    "sub" => "broadcast_sub",
                    "mul" => "broadcast_mul",
                    "truediv" | "floordiv" => "broadcast_div",
                    "mod" => "broadcast_mod",
                    "pow" => "broadcast_power",
                    _ => bail!(Value, "`{name}` of extents"),
                };
                let (a, b) = (self.compute(&operands[0])?, self.compute(&operands[1])?);
                let result = self.binary(operator, &a, &b);
                if name == "floordiv" { self.unary("floor", &result) } else { result }
            }
        })
    }
}
