//! Copies, casts and assignment.

use arrax_base::{
    Tuple,
    kernel::{Expr, Kernel},
    layout::check_rank,
};

use super::{check_cast, elementwise::Formula, transfer::Transfer};
use crate::{
    Array, Casting, DType, Data, Device, Operand, Order, Result, Scalar,
    array::Meta,
    bail,
    dispatch::{Primitive, Write, compute},
    ensure, op,
    sparse::Parts,
};

/// A new array from another, from a number, or from nested lists of them.
///
/// Without `copy` the input itself comes back where it can: `None` copies only when needed, and
/// false makes that an error. Axes of extent 1 are put in front until there are `ndmin`.
#[op]
pub fn array(
    object: Data<'_>,
    #[default] dtype: Option<DType>,
    #[option(true)] copy: Option<bool>,
    #[option(Order::K)] order: Option<Order>,
    #[option(0_usize)] ndmin: usize,
    #[option] device: Option<Device>,
) -> Result<Array> {
    let _scope = device.map(Device::enter);
    let source = object.to_array(dtype)?;
    let is_new = !matches!(object, Data::Operand(Operand::Array(_)));
    let (dtype, order) = (dtype.unwrap_or(source.dtype()), order.unwrap_or(Order::K));
    let device = device.unwrap_or(source.device());
    let is_ready = source.is_already(dtype, order, device) && !source.is_scalar();
    ensure!(
        copy != Some(false) || (is_ready && !is_new),
        Value,
        "a {dtype} array on {device} in order {order:?} cannot be made of this without a copy"
    );
    let must_copy = copy == Some(true) && !is_new;
    let array =
        if is_ready && !must_copy { source } else { source.converted(dtype, order, device)? };
    check_rank(ndmin)?;
    Ok(array.with_rank(ndmin))
}

/// As [`array`](fn@array), but the input itself comes back unless it has to be converted.
#[op(alias = "asanyarray")]
pub fn asarray(
    a: Data<'_>,
    #[default] dtype: Option<DType>,
    #[option] order: Option<Order>,
    #[option] device: Option<Device>,
    #[option] copy: Option<bool>,
) -> Result<Array> {
    array_with(a, dtype).maybe_copy(copy).maybe_order(order).maybe_device(device).run()
}

/// The array in row-major order and with at least one axis, copied only if need be.
#[op]
pub fn ascontiguousarray(a: Data<'_>, #[default] dtype: Option<DType>) -> Result<Array> {
    Ok(asarray_with(a, dtype).order(Order::C).run()?.with_rank(1))
}

/// The elements converted to another dtype.
///
/// Floats truncate toward zero on their way to integers, integers wrap, and imaginary parts are
/// dropped; `casting` can forbid any of that. Without `copy` the input comes back if it will do.
#[op(method)]
pub fn astype(
    x: &Array,
    dtype: DType,
    #[option(Order::K)] order: Order,
    #[option(Casting::Unsafe)] casting: Casting,
    #[option(true)] copy: bool,
    #[option] device: Option<Device>,
) -> Result<Array> {
    check_cast("the array", x.dtype(), dtype, casting)?;
    let device = device.unwrap_or(x.device());
    if !copy && x.is_already(dtype, order, device) {
        return Ok(x.clone());
    }
    let converted = x.converted(dtype, order, device)?;
    Ok(if x.is_scalar() { converted.into_scalar() } else { converted })
}

/// A new array with the same elements, laid out like the input unless `order` says otherwise.
#[op]
pub fn copy(a: &Array, #[option(Order::K)] order: Order) -> Result<Array> {
    a.converted(a.dtype(), order, a.device())
}

impl Array {
    /// A new row-major array with the same elements and storage type.
    pub fn copy(&self) -> Result<Self> {
        self.converted(self.dtype(), Order::C, self.device())
    }

    /// The array on a device: itself, if it is there already.
    pub fn to_device(&self, device: Device) -> Result<Self> {
        self.astype_with(self.dtype()).copy(false).device(device).run()
    }

    /// Sets every element from an array that broadcasts to this one, or from a number.
    ///
    /// An array is cast as [`astype`] casts it; a number must fit.
    pub fn assign<'a>(&self, values: impl Into<Operand<'a>>) -> Result<()> {
        match values.into() {
            Operand::Scalar(value) => self.fill(value),
            Operand::Array(values) => {
                Write::Assign.apply(self, &[&values.fitted_to(self.shape())?])
            }
        }
    }

    /// Sets every element to a number, which must fit the dtype.
    pub fn fill(&self, value: impl Into<Scalar>) -> Result<()> {
        let (value, formula) = (value.into(), Formula::default());
        value.check_fits(self.dtype())?;
        formula.evaluate_into(formula.constant(value, self.dtype()), self)
    }

    /// The array in a dtype: itself, if it has that one already.
    #[inline]
    pub(crate) fn cast(&self, dtype: DType) -> Result<Self> {
        if self.dtype() == dtype {
            Ok(self.clone())
        } else {
            self.converted(dtype, Order::K, self.device())
        }
    }

    /// The array as values to write to `shape`, without any surplus leading axes of extent 1.
    pub(crate) fn fitted_to(&self, shape: &[usize]) -> Result<Self> {
        let surplus = self.ndim().saturating_sub(shape.len());
        let fitted = match surplus > 0 && self.shape()[..surplus].iter().all(|&extent| extent == 1)
        {
            true => self.permute(surplus..self.ndim()),
            false => self.clone(),
        };
        if fitted.layout().check_broadcasts_to(shape).is_err() {
            bail!(
                Value,
                "values of shape {} cannot be written to shape {}",
                Tuple(self.shape()),
                Tuple(shape)
            );
        }
        Ok(fitted)
    }

    fn is_already(&self, dtype: DType, order: Order, device: Device) -> bool {
        self.dtype() == dtype && self.device() == device && order.describes(self)
    }

    fn converted(&self, dtype: DType, order: Order, device: Device) -> Result<Self> {
        if self.is_sparse()
            && order != Order::F
            && device == self.device()
            && let Some(parts) = Parts::for_kernel(self)?
        {
            return parts.converted(dtype)?.into_array();
        }
        let devices = [self.device(), device];
        if !device.mixes_with(self.device()) && !devices.contains(&Device::Meta) {
            let arranged = |x: Self| match x.is_already(dtype, order, x.device()) {
                true => Ok(x),
                false => x.converted(dtype, order, x.device()),
            };
            return Transfer(device).apply(&[&arranged(self.clone())?]).and_then(arranged);
        }
        let axes = order.axes(self.ndim(), &[self]);
        let meta = Meta::ordered(self.shape(), axes.into_iter(), dtype, device)?;
        if self.is_ordinary() && device.is_host() {
            return compute(Kernel::Map(&Expr::conversion(self.dtype(), dtype)), &[self], meta);
        }
        let converted = Self::uninit(meta)?;
        match (self.device(), device) {
            (Device::Meta, Device::Meta) => Write::Assign.apply(&converted, &[self])?,
            (_, Device::Meta) => {}
            (Device::Meta, _) => _ = self.storage().data()?,
            _ => Write::Assign.apply(&converted, &[self])?,
        }
        Ok(converted)
    }
}
