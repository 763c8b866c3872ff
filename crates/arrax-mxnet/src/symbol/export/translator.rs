//! One pass through a trace.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
};

use arrax::{
    Array, DType, Result,
    io::Named,
    jit::{Call, Listing},
    table::{Register, Value},
};
use arrax_base::{bail, ensure};

use super::{
    Exported,
    build::{Spell, Tensor, node},
    extent::{Axis, Extent},
    facts::{Fact, Facts},
    number::Number,
    rules,
    step::Step,
};
use crate::symbol::{
    Symbol,
    node::{Entry, Node, depth_first},
};

/// What a register stands for.
#[derive(Clone)]
pub enum Item {
    /// Something that depends on no input and no parameter, and so is computed now.
    Known(Value),
    Tensor(Tensor),
    Number(Number),
    /// A start, a stop and a step.
    Slice([Option<Number>; 3]),
    /// An array that was written to under another name.
    Stale,
}

pub struct Translator<'a> {
    pub listing: &'a Listing,
    pub facts: &'a Facts,
    pub findings: RefCell<Vec<(Axis, Fact)>>,
    pub nodes: RefCell<Vec<Node>>,
    pub items: HashMap<Register, Item>,
    /// For each array, an entry that has its shape.
    pub sources: HashMap<Register, Entry>,
    extents: HashMap<Axis, Extent>,
    parameters: &'a Named,
    /// The arrays that have variables, and what is saved for those.
    variables: RefCell<Vec<(Array, Tensor)>>,
    saved: RefCell<Named>,
    /// The nodes that check a fact, and the axes that are held to one extent, both in words.
    checks: Vec<(Entry, String)>,
    fixed_axes: Vec<String>,
    refusals: Vec<String>,
}

impl<'a> Translator<'a> {
    pub fn new(listing: &'a Listing, parameters: &'a Named, facts: &'a Facts) -> Self {
        Self {
            listing,
            facts,
            parameters,
            findings: RefCell::default(),
            nodes: RefCell::default(),
            items: HashMap::new(),
            sources: HashMap::new(),
            extents: HashMap::new(),
            variables: RefCell::default(),
            saved: RefCell::default(),
            checks: Vec::new(),
            fixed_axes: Vec::new(),
            refusals: Vec::new(),
        }
    }

    /// Gives the graph's outputs. What is refused is noted and passed over, so that all is found.
    pub fn translate(&mut self) -> Vec<Entry> {
        let listing = self.listing;
        for (position, &register) in listing.parameters.iter().enumerate() {
            let number = (listing.parameters.len() > 1).then(|| position.to_string());
            let name = format!("data{}", number.unwrap_or_default());
            let input =
                self.push(Node::variable(&name).with_dtype(self.example_array(register).dtype()));
            let input = self.unknown(input, register);
            self.bind(register, Item::Tensor(self.entered(input)), &format!("`{name}`"));
        }
        for call in &listing.calls {
            let what = match call.operator.namespace() {
                "internal" | "" => format!("`{}`", call.operator.name),
                namespace => format!("`{namespace}.{}`", call.operator.name),
            };
            if let Err(reason) = self.translate_call(call, &format!("a result of {what}")) {
                self.refuse(format!("{what}: {}", reason.message()));
                self.pass_over(call);
            }
        }
        let mut heads = Vec::new();
        for result in &listing.results {
            match self.tensor(result) {
                Ok(output) => heads.push(self.leaving(&output)),
                Err(reason) => self.refuse(format!("an output: {}", reason.message())),
            }
        }
        heads
    }

    pub fn finish(mut self, heads: Vec<Entry>) -> Result<Exported> {
        let nodes = self.nodes.take();
        let live: HashSet<_> = depth_first(&nodes, &heads).into_iter().collect();
        for (check, axis) in std::mem::take(&mut self.checks) {
            if !live.contains(&check.node) {
                self.refuse(format!("{axis}: its extent is read as a plain number, and no more"));
            }
        }
        ensure!(
            self.refusals.is_empty(),
            Value,
            "this cannot be exported as an MXNet graph:\n- {}",
            self.refusals.join("\n- ")
        );
        let symbol = Symbol::assemble(nodes, heads, false)?;
        let saved = self.saved.take();
        let parameters = symbol.inputs().into_iter();
        let parameters =
            parameters.filter_map(|name| Some((name.into(), saved.get(name)?.clone())));
        Ok(Exported { parameters: parameters.collect(), symbol, fixed_axes: self.fixed_axes })
    }

    fn refuse(&mut self, refusal: String) {
        if !self.refusals.contains(&refusal) {
            self.refusals.push(refusal);
        }
    }

    fn translate_call(&mut self, call: &Call, what: &str) -> Result<()> {
        let mut names = Vec::new();
        call.result.for_each_leaf(&mut |name| names.push(name.clone()));
        let (items, is_write) = match self.fold(call)? {
            Some(items) => (items, false),
            None => {
                let step = Step::new(self, call);
                (rules::translate(&step)?, step.is_write())
            }
        };
        for (name, item) in names.into_iter().zip(items) {
            match (name, item) {
                (Value::Register(register), item) if is_write => self.write(register, item)?,
                (_, _) if is_write => bail!(Value, "it writes to a parameter or other kept array"),
                (Value::Register(register), item) => match (self.items.get(&register), item) {
                    (None, item) => self.bind(register, item, what),
                    (Some(Item::Tensor(old)), Item::Tensor(new)) => {
                        // It gave its argument back, as it may not at other sizes.
                        old.shape.iter().zip(&new.shape).for_each(|(a, b)| self.require(a, b));
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        Ok(())
    }

    /// Runs a call whose arguments are all known.
    fn fold(&self, call: &Call) -> Result<Option<Vec<Item>>> {
        if !rules::can_fold(call.operator) {
            return Ok(None);
        }
        let known = |slot: &Option<Value>| slot.as_ref().map(|value| self.known(value)).transpose();
        let Ok(mut slots) = call.arguments.iter().map(known).collect::<Result<Vec<_>>>() else {
            return Ok(None);
        };
        let mut items = Vec::new();
        let result = call.operator.call(&mut slots)?;
        result.for_each_leaf(&mut |leaf| items.push(Item::Known(leaf.clone())));
        if matches!(result, Value::None) || Step::new(self, call).is_write() {
            // It may have changed an array that has a variable.
            self.variables.borrow_mut().retain(|(array, _)| self.parameter_name(array).is_some());
        }
        Ok(Some(items))
    }

    /// A value without registers, unless it varies. Captured arrays in it cannot be written to.
    pub fn known(&self, value: &Value) -> Result<Value> {
        value.try_map_leaves(&mut |leaf| match leaf {
            Value::Register(register) => match &self.items[register] {
                Item::Known(value) => Ok(value.clone()),
                Item::Number(Number::Plain(number)) => Ok(Value::Scalar(*number)),
                _ => bail!(Value, "an array or an extent is where MXNet needs a constant"),
            },
            Value::Array(array) if self.parameter_name(array).is_none() => {
                let copy = array.copy()?;
                copy.set_writable(false).map(|()| Value::Array(copy))
            }
            Value::Array(_) | Value::Function(_) | Value::Generator(_) => {
                bail!(Value, "{leaf} is where MXNet needs a constant")
            }
            other => Ok(other.clone()),
        })
    }

    fn write(&mut self, register: Register, item: Item) -> Result<()> {
        let listing = self.listing;
        ensure!(!listing.is_outside(register), Value, "it writes to an input or a kept array");
        let (old, Item::Tensor(new)) = (self.tensor(&Value::Register(register))?, item) else {
            return Ok(());
        };
        let new = self.broadcast_to(
            &Tensor { shape: fill(new.shape.clone(), &old.shape), ..new },
            &old.shape,
        );
        for (_, item) in
            self.items.iter_mut().filter(|(other, _)| listing.are_aliases(register, **other))
        {
            *item = Item::Stale;
        }
        self.items.insert(register, Item::Tensor(new));
        Ok(())
    }

    /// Gives stand-ins to the results of a call that was refused.
    fn pass_over(&mut self, call: &Call) {
        call.result.for_each_leaf(&mut |name| {
            if let &Value::Register(register) = name
                && !self.items.contains_key(&register)
            {
                let item = match self.listing.example(register) {
                    Value::Array(_) => Item::Tensor(self.unknown(Entry::of(0), register)),
                    other => Item::Known(other.clone()),
                };
                self.bind(register, item, "a result that was refused");
            }
        });
    }

    /// Names an item. Each unknown extent of an array becomes an axis, bound by the facts about it.
    fn bind(&mut self, register: Register, mut item: Item, what: &str) {
        if let Item::Tensor(x) = &mut item {
            if let Err(reason) = check_exportable(self.example_array(register)) {
                self.refuse(reason.message().into());
            }
            self.sources.insert(register, x.entry);
            for index in 0..x.rank() {
                let axis = Axis { array: register, index };
                if !x.shape[index].is_known() {
                    x.shape[index] = Extent::free(axis);
                    for fact in self.facts.about(axis) {
                        self.apply(fact, x, index, &format!("axis {index} of {what}"));
                    }
                }
                self.extents.insert(axis, x.shape[index].clone());
            }
            self.sources.insert(register, x.entry);
        }
        self.items.insert(register, item);
    }

    /// A check is a node that changes nothing where the fact holds, and fails elsewhere.
    fn apply(&mut self, fact: &Fact, x: &mut Tensor, axis: usize, what: &str) {
        let current = |extent: &Extent| {
            let axes = extent.axes.iter().map(|axis| &self.extents[axis]);
            &Extent::product(axes) * &Extent::of(extent.factor)
        };
        let x_entry = x.entry;
        let part = |begin: usize, end: Option<usize>| {
            node!(self, "slice_axis", [x_entry], axis = axis, begin = begin, end = end)
        };
        x.entry = match fact {
            Fact::Implied(extent) => return x.shape[axis] = current(extent),
            Fact::Required(extent) => {
                x.shape[axis] = current(extent);
                self.fixed_axes
                    .extend(extent.constant().map(|extent| format!("{what} is {extent}")));
                let (source, its) = self.locate(&x.shape[axis]);
                node!(
                    self,
                    "reshape_like",
                    [x_entry, source],
                    lhs_begin = axis,
                    lhs_end = axis + 1,
                    rhs_begin = its,
                    rhs_end = its + 1,
                )
            }
            Fact::AtLeast(least) => {
                let parts = vec![part(0, Some(least - 1)), part(least - 1, None)];
                node!(self, "Concat", parts, dim = axis, num_args = 2)
            }
            Fact::AtMost(most) => {
                let (begin, mut end) = (vec![None::<usize>; axis + 1], vec![None; axis + 1]);
                end[axis] = Some(*most);
                let cut = node!(self, "slice", [x_entry], begin = begin, end = end);
                node!(self, "reshape_like", [cut, x_entry])
            }
        };
        self.checks.push((x.entry, what.into()));
    }

    /// The extent in the example, or 0 for an unknown one.
    pub fn example(&self, extent: &Extent) -> usize {
        let of_axis = |axis: &Axis| self.example_array(axis.array).shape()[axis.index];
        extent.factor * extent.axes.iter().map(of_axis).product::<usize>()
    }

    pub fn example_array(&self, register: Register) -> &'a Array {
        match self.listing.example(register) {
            Value::Array(array) => array,
            _ => unreachable!("only arrays have axes"),
        }
    }

    /// An entry of which only the example's rank and dtype are known.
    pub fn unknown(&self, entry: Entry, register: Register) -> Tensor {
        let example = self.example_array(register);
        Tensor { entry, shape: vec![Extent::UNKNOWN; example.ndim()], dtype: example.dtype() }
    }

    /// An array from outside, in the form that the graph keeps it in.
    pub fn entered(&self, x: Tensor) -> Tensor {
        if x.dtype.is_bool() {
            x.like(node!(self, "Cast", [&x], dtype = DType::Float32))
        } else {
            x
        }
    }

    pub fn leaving(&self, x: &Tensor) -> Entry {
        if x.dtype.is_bool() { node!(self, "Cast", [x], dtype = DType::Bool) } else { x.entry }
    }

    /// An argument as an array in the graph.
    pub fn tensor(&self, value: &Value) -> Result<Tensor> {
        match value {
            Value::Array(array) => self.variable(array),
            Value::Register(register) => match &self.items[register] {
                Item::Tensor(tensor) => Ok(tensor.clone()),
                Item::Known(value) => self.tensor(value),
                Item::Number(number) => {
                    let dtype = self.listing.example(*register).to_array(None)?.dtype();
                    Ok(self.cast(&self.compute(number)?, dtype))
                }
                _ => bail!(Value, "it reads an array that was written to through another view"),
            },
            other => self.variable(&self.known(other)?.to_array(None)?),
        }
    }

    pub fn parameter_name(&self, array: &Array) -> Option<&'a String> {
        self.parameters.iter().find(|(_, parameter)| parameter.is(array)).map(|(name, _)| name)
    }

    fn variable(&self, array: &Array) -> Result<Tensor> {
        if let Some((_, known)) = self.variables.borrow().iter().find(|(own, _)| own.is(array)) {
            return Ok(known.clone());
        }
        check_exportable(array)?;
        let parameter = self.parameter_name(array);
        let name = parameter.cloned();
        let name = name.unwrap_or_else(|| format!("_constant{}", self.nodes.borrow().len()));
        let saved = match parameter {
            Some(_) => array.clone(),
            None => array.astype(super::build::stored(array.dtype()))?,
        };
        let saved = if saved.ndim() == 0 { saved.reshape([1])? } else { saved };

        let is_taken = self.nodes.borrow().iter().any(|node| node.name == name);
        ensure!(!is_taken, Value, "a parameter has the name `{name}`, which is taken");
        let mut node = Node::variable(&name).with_dtype(saved.dtype());
        node.attributes.insert("__shape__", saved.shape().to_vec().spell());
        let shape = array.shape().iter().copied().map(Extent::of).collect();
        let tensor = Tensor { entry: self.push(node), shape, dtype: array.dtype() };
        let tensor =
            if parameter.is_some() { self.entered(tensor) } else { self.detached(&tensor) };
        self.saved.borrow_mut().insert(name, saved);
        self.variables.borrow_mut().push((array.clone(), tensor.clone()));
        Ok(tensor)
    }
}

/// A result's shape, with the extents of the array that it is written to where it has none.
fn fill(mut shape: Vec<Extent>, target: &[Extent]) -> Vec<Extent> {
    let pairs = shape.iter_mut().rev().zip(target.iter().rev());
    pairs.filter(|(own, _)| !own.is_known()).for_each(|(own, its)| *own = its.clone());
    shape
}

fn check_exportable(array: &Array) -> Result<()> {
    ensure!(Node::supports(array.dtype()), Type, "arrays of {}", array.dtype());
    ensure!(array.size() > 0, Value, "arrays without elements");
    Ok(())
}
