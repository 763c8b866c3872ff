//! Puts the arguments that have no device of their own beside those that have.

use super::Value;
use crate::{Device, DeviceScope, Result};

/// Makes the device of a call's arrays current, so that lists become arrays there, and moves
/// scalars to it from the host: like numbers, those are values and not places.
#[inline(never)]
pub(super) fn gather(arguments: &mut [Option<Value>]) -> Result<Option<DeviceScope>> {
    let (mut device, mut has_host_scalar) = (None, false);
    for argument in arguments.iter().flatten() {
        argument.for_each_leaf(&mut |leaf| match leaf {
            Value::Array(array) if array.is_scalar() && array.device().is_host() => {
                has_host_scalar = true;
            }
            Value::Array(array) => _ = device.get_or_insert(array.device()),
            _ => {}
        });
    }
    // What a function is passed, it must get as it is.
    if arguments.iter().any(|argument| matches!(argument, Some(Value::Function(_)))) {
        return Ok(None);
    }
    if let (Some(gpu @ Device::Cuda(_)), true) = (device, has_host_scalar) {
        for argument in arguments.iter_mut().flatten() {
            *argument = argument.try_map_leaves(&mut |leaf| match leaf {
                Value::Array(array) if array.is_scalar() && array.device().is_host() => {
                    Ok(Value::Array(array.to_device(gpu)?.flagged_like(array)))
                }
                other => Ok(other.clone()),
            })?;
        }
    }
    // The values of a list may be needed, which the meta device would not keep.
    Ok(device.filter(|&device| device != Device::Meta).map(Device::enter))
}
