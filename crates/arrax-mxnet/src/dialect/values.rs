//! The dialect on a dynamic front's values. All of it goes through the table, so a trace sees it.

use std::sync::LazyLock;

use arrax::{
    Array, DType, Result, Scalar,
    jit::trace,
    table::{self, IntoValue, Operator, Value},
};

/// An operator of the table, called with its first few arguments.
struct Entry {
    operator: &'static Operator,
    slot_count: usize,
}

impl Entry {
    fn find(namespace: &str, name: &str) -> Self {
        let operator = table::operators()
            .find(|operator| operator.name == name && operator.namespace() == namespace)
            .expect("the operators that the dialect is made of exist");
        Self { operator, slot_count: (operator.parameters)().len() }
    }

    fn call<const N: usize>(&self, values: [Value; N]) -> Result<Value> {
        let mut slots = [const { None }; 8];
        slots.iter_mut().zip(values).for_each(|(slot, value)| *slot = Some(value));
        self.operator.call(&mut slots[..self.slot_count])
    }
}

static ASTYPE: LazyLock<Entry> = LazyLock::new(|| Entry::find("", "astype"));
static COPY: LazyLock<Entry> = LazyLock::new(|| Entry::find("internal", "copy"));
static GETITEM: LazyLock<Entry> = LazyLock::new(|| Entry::find("internal", "getitem"));
static SETITEM: LazyLock<Entry> = LazyLock::new(|| Entry::find("internal", "setitem"));

/// Asks about the array that a value is, or that its register holds.
pub(super) fn inspect<R>(value: &Value, ask: impl FnOnce(&Array) -> R) -> Option<R> {
    match value {
        Value::Array(array) => Some(ask(array)),
        Value::Register(register) => match trace::value(*register) {
            Ok(Value::Array(array)) => Some(ask(&array)),
            _ => None,
        },
        _ => None,
    }
}

/// Visits all that is not a list, a tuple or a record.
pub(super) fn change_leaves(
    value: &mut Value,
    change: &mut dyn FnMut(&mut Value) -> Result<()>,
) -> Result<()> {
    match value {
        Value::List(items) | Value::Tuple(items) | Value::Record(_, items) => {
            items.iter_mut().try_for_each(|item| change_leaves(item, change))
        }
        leaf => change(leaf),
    }
}

/// Gives each array in a value the dtype that `choose` gives for its own.
pub(super) fn recast(value: &mut Value, choose: impl Fn(DType) -> DType) -> Result<()> {
    change_leaves(value, &mut |leaf| {
        if let Some(own) = inspect(leaf, Array::dtype).filter(|&own| choose(own) != own) {
            *leaf = ASTYPE.call([leaf.clone(), Value::DType(choose(own))])?;
        }
        Ok(())
    })
}

/// Truncates the floats in the arrays and the lists of an index.
pub(super) fn truncate(index: &mut Value) -> Result<()> {
    let items = match &mut *index {
        Value::Tuple(items) => &mut items[..],
        only => std::slice::from_mut(only),
    };
    for list in items.iter_mut().filter(|item| matches!(item, Value::List(_))) {
        change_leaves(list, &mut |leaf| {
            if let Value::Scalar(Scalar::Float(position)) = *leaf
                && position.is_finite()
            {
                *leaf = (position as i64).into_value();
            }
            Ok(())
        })?;
    }
    recast(index, |dtype| if dtype.is_float() { DType::Int64 } else { dtype })
}

/// Copies each array in `result` that is read-only, or shares memory with an argument.
pub(super) fn unshare(result: &mut Value, arguments: &[Option<Value>]) -> Result<()> {
    let is_shared = |array: &Array| {
        let mut is_shared = !array.is_writable();
        for argument in arguments.iter().flatten() {
            argument.for_each_leaf(&mut |leaf| {
                is_shared = is_shared || inspect(leaf, |own| aliases(array, own)) == Some(true);
            });
        }
        is_shared
    };
    change_leaves(result, &mut |leaf| {
        if inspect(leaf, is_shared) == Some(true) {
            *leaf = COPY.call([leaf.clone()])?;
        }
        Ok(())
    })
}

fn aliases(result: &Array, source: &Array) -> bool {
    result.is(source)
        || (result.base().is_some() && arrax::may_share_memory(result, source).unwrap_or(true))
}

/// `array[key]`. As in MXNet it is a view only if its elements lie side by side.
pub fn get_item(array: Value, mut key: Value) -> Result<Value> {
    truncate(&mut key)?;
    let part = GETITEM.call([array.clone(), key])?;
    // An array in any other order came from outside the dialect, and keeps NumPy's views.
    let is_scattered = |source: &Array, part: &Array| {
        !part.layout().is_contiguous()
            && source.layout().is_contiguous()
            && !source.is_sparse()
            && aliases(part, source)
    };
    match inspect(&array, |source| inspect(&part, |part| is_scattered(source, part))).flatten() {
        Some(true) => COPY.call([part]),
        _ => Ok(part),
    }
}

/// `array[key] = values`.
pub fn set_item(array: Value, mut key: Value, values: Value) -> Result<()> {
    truncate(&mut key)?;
    SETITEM.call([array, key, values]).map(drop)
}
