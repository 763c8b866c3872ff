//! Applying a ufunc in place, once for each time that an element is indexed.

use std::collections::HashMap;

use arrax_base::kernel::{Binary, Kernel};

use super::Function;
use crate::{
    Array, Bound, Destination, Index, Result,
    array::check_room,
    dispatch::{self, Claim, Write},
    ensure, op,
    ops::index::{Picks, scatter_add},
    table::{FromValue, Value},
};

/// A whole index, as [`s!`](crate::s) writes it.
#[derive(Clone, Debug)]
pub struct Key(pub Vec<Index>);

impl<const N: usize> From<&[Index; N]> for Key {
    fn from(items: &[Index; N]) -> Self {
        Self(items.into())
    }
}

impl FromValue<'_> for Key {
    fn from_value(value: &mut Value) -> Result<Self> {
        Ok(Self(Index::list_from(value)?.into_vec()))
    }

    fn hint() -> String {
        Index::hint()
    }
}

/// `a[indices] = ufunc(a[indices], b)`, but an element that is indexed several times is updated as
/// many times, in order. A unary ufunc takes no `b`.
#[op]
pub fn at(ufunc: &str, a: Destination<'_>, indices: Key, #[default] b: Bound<'_>) -> Result<()> {
    let function = Function::named(ufunc)?;
    function.check_has_one_result()?;
    let (wanted, given) = (function.nin(), 1 + usize::from(b.0.is_some()));
    ensure!(wanted == given, Value, "the number of operands of `{ufunc}` is {wanted}, not {given}");
    let values = b.0.map(|b| b.to_array(b.dtype(), a.device())).transpose()?;
    function.result_dtype(&Vec::from_iter([a.0].into_iter().chain(&values).map(Array::dtype)))?;
    a.check_writable()?;
    let _claim = Claim::on(a.0);
    match a.picks(&indices.0)? {
        (view, Some((picks, indices))) => {
            update(function, &view, &picks, &indices, values.as_ref())
        }
        (view, None) => view.assign(combined(function, &view, values)?),
    }
}

fn combined(function: &Function, old: &Array, values: Option<Array>) -> Result<Array> {
    let values = values.map(|values| values.expand(old.shape())).transpose()?;
    function.apply(&[old].into_iter().chain(&values).collect::<Vec<_>>())
}

/// Updates the picked elements with one kernel where one gives the ufunc's results.
pub(super) fn update(
    function: &Function,
    target: &Array,
    picks: &Picks,
    indices: &[Array],
    values: Option<&Array>,
) -> Result<()> {
    let dtype = target.dtype();
    let (Some(values), Some(kernel)) = (values, function.kernel(dtype)) else {
        return update_in_rounds(function, target, picks, indices, values);
    };
    // A sum loses no more than rounding if terms of its own kind are cast first.
    let is_summable = values.dtype().kind() <= dtype.kind()
        || (values.dtype().is_integer() && dtype.is_integer());
    if is_summable && kernel == Binary::Add {
        return scatter_add(target, picks, values, indices);
    } else if is_summable && kernel == Binary::Subtract {
        return scatter_add(target, picks, &(-values.cast(dtype)?)?, indices);
    }
    let involved: Vec<_> = [target, values].into_iter().chain(indices).collect();
    let is_direct = function.result_dtype(&[dtype, values.dtype()]).is_ok_and(|own| own == dtype);
    if !is_direct || dispatch::is_transformed(&involved) {
        return update_in_rounds(function, target, picks, indices, Some(values));
    }
    let values = values.cast(dtype)?.fitted_to(&picks.result_shape(target, indices)?)?;
    let indices =
        indices.iter().map(crate::autodiff::gate::harmless).collect::<Result<Vec<_>>>()?;
    let inputs: Vec<_> = [&values].into_iter().chain(&indices).collect();
    let scatter = Kernel::Scatter { indexing: picks.indexing(), combine: Some(kernel.on(dtype)) };
    dispatch::launch_into(scatter, &inputs, target)
}

/// Round `n` updates each element that is picked more than `n` times, with ordinary operators.
fn update_in_rounds(
    function: &Function,
    target: &Array,
    picks: &Picks,
    indices: &[Array],
    values: Option<&Array>,
) -> Result<()> {
    // Gathering checks every index before the first round writes.
    let picked = picks.gather(target, indices)?;
    let indices = crate::broadcast_arrays(indices)?;
    let mut listed_shape = picked.shape().to_vec();
    listed_shape.splice(picks.place..picks.place + indices[0].ndim(), [indices[0].size()]);
    let values = values.map(|values| values.expand(picked.shape())?.reshape(listed_shape));
    let values = values.transpose()?.map(Array::into_exclusive).transpose()?;
    let indices =
        indices.iter().map(|index| index.flatten(crate::Order::C)).collect::<Result<Vec<_>>>()?;

    let extents: Vec<_> = picks.axes.iter().map(|&axis| target.shape()[axis]).collect();
    let elements = crate::ravel_multi_index_with(&indices, extents).mode(crate::OutOfRange::Wrap);
    check_room(indices[0].size(), BYTES_PER_PICK)?;
    for members in rounds(&elements.run()?.to_vec()?) {
        let members = Array::from_slice(&members, &[members.len()])?.to_device(target.device())?;
        let own: Vec<_> =
            indices.iter().map(|index| index.take(&members, 0)).collect::<Result<_>>()?;
        let values =
            values.as_ref().map(|values| values.take(&members, picks.place)).transpose()?;
        let new = combined(function, &picks.gather(target, &own)?, values)?;
        picks.write(Write::Scatter, target, &new.cast(target.dtype())?, &own)?;
    }
    Ok(())
}

/// What [`rounds`] needs at most for each element of its list.
const BYTES_PER_PICK: usize = 96;

/// Sorts the positions of a list by how often their element came before.
fn rounds(elements: &[i64]) -> Vec<Vec<i64>> {
    let (mut rounds, mut counts) = (Vec::<Vec<_>>::new(), HashMap::new());
    for (position, element) in (0..).zip(elements) {
        let count = counts.entry(element).or_insert(0);
        if *count == rounds.len() {
            rounds.push(Vec::new());
        }
        rounds[*count].push(position);
        *count += 1;
    }
    rounds
}
