//! Fusion inside one operator.

use super::{Plan, recorder};
use crate::{
    Array, Device, Result, dispatch,
    transform::{checkpoint, nan},
};

/// Smaller arrays stay in cache between kernels, and do not repay the planning.
const LEAST_ELEMENTS: usize = 1 << 18;

/// Runs `body` as one plan where that pays, so that large arrays are gone through once.
///
/// `arrays` are all that it reads or writes. It may be called twice, and must read no values.
pub(crate) fn fuse(arrays: &[&Array], body: impl Fn() -> Result<Vec<Array>>) -> Result<Vec<Array>> {
    let is_large =
        |array: &&Array| array.size() >= LEAST_ELEMENTS && array.device() != Device::Meta;
    let is_watched = || {
        dispatch::is_transformed(arrays)
            || recorder::is_active()
            || checkpoint::is_open()
            || nan::is_detecting()
    };
    if !arrays.iter().any(is_large) || is_watched() {
        return body();
    }
    let plan = Plan::new(recorder::record(&[], |_| Ok((body()?, ())))?.0);
    if plan.suits(&[]) { plan.run(&[]) } else { body() }
}
