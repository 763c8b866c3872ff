//! What a front writes as brackets or attributes.

use crate::{Array, Data, Index, Ints, Order, Result, Scalar, Slice, op, table::Value};

/// `a[key]`.
#[op(table_only)]
fn getitem(a: &Array, key: &Value) -> Result<Array> {
    a.get(&Index::list_from(&mut key.clone())?)
}

/// `a[key] = values`.
#[op(table_only)]
fn setitem(a: &Array, key: &Value, values: Data<'_>) -> Result<()> {
    a.set(&Index::list_from(&mut key.clone())?, values)
}

/// `start:stop:step`.
#[op(table_only)]
fn slice(start: Option<isize>, stop: Option<isize>, step: Option<isize>) -> Result<Slice> {
    Ok(Slice { start, stop, step: step.unwrap_or(1) })
}

/// The extent of each axis.
#[op(table_only)]
fn shape(a: &Array) -> Result<Ints> {
    Ok(a.shape().into())
}

/// The bytes from an element to its neighbour along each axis.
#[op(table_only)]
fn strides(a: &Array) -> Result<Ints> {
    Ok(Ints(
        a.layout()
            .strides()
            .iter()
            .map(|stride| stride.wrapping_mul(a.dtype().size() as isize))
            .collect(),
    ))
}

/// The number of elements.
#[op(table_only)]
fn size(a: &Array) -> Result<usize> {
    Ok(a.size())
}

/// The array itself, or a dense copy to read if it is in sparse storage.
#[op(table_only)]
fn dense(a: &Array) -> Result<Array> {
    a.to_dense()
}

/// The one element.
#[op(table_only)]
fn item(a: &Array) -> Result<Scalar> {
    a.to_scalar()
}

/// A new array with the same elements, in row-major order unless `order` says otherwise.
#[op(table_only, method)]
fn copy(a: &Array, #[default(Order::C)] order: Order) -> Result<Array> {
    a.astype_with(a.dtype()).order(order).run()
}

/// A new array with the elements along one axis, in `order`.
#[op(table_only, method)]
fn flatten(a: &Array, #[default(Order::C)] order: Order) -> Result<Array> {
    a.flatten(order)
}
