//! Moving arrays between devices that share no memory.

use arrax_base::kernel::Kernel;

use crate::{
    Array, Device, Result,
    array::Meta,
    autodiff::{Batch, Pullback, Tangents},
    dispatch::{Outputs, Primitive},
    jit::recorder,
};

/// A copy on another device, whose axes lie in the same order.
pub(super) struct Transfer(pub Device);

impl Primitive for Transfer {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        Ok([Meta::like(inputs, inputs[0].shape(), inputs[0].dtype(), self.0)?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Transfer
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        Pullback::each(|back, input| back.grad().to_device(back.meta(input).device))
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        call.multilinear(self)
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        Ok([self.apply(&[&batch.full(0)?])?].into())
    }
}

impl Array {
    /// A new array of values that the program spelled out, on a device. It is moved at once, so a
    /// plan holds it as a constant there.
    #[inline]
    pub(crate) fn placed_on(self, device: Device) -> Result<Self> {
        if self.device() == device {
            return Ok(self);
        }
        let placed = recorder::suspended(|| self.to_device(device))?;
        placed.storage().note_outside_values();
        Ok(placed)
    }

    /// An index into `other`, or values to assign to it, which may come from the host.
    #[inline]
    pub(crate) fn brought_to(&self, other: &Self) -> Result<Self> {
        match other.device() {
            gpu @ Device::Cuda(_) if self.device().is_host() => {
                Ok(self.to_device(gpu)?.flagged_like(self))
            }
            _ => Ok(self.clone()),
        }
    }
}
