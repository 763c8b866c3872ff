//! Conversions to and from the arrays of the `ndarray` crate.

use arrax_base::Tuple;
use ndarray::{ArrayBase, ArrayView, Data, Dimension, IxDyn};

use super::Meta;
use crate::{Array, Casting, Device, Element, Error, Result, ensure, ops::check_cast};

/// Takes over the memory, with its strides, and copies nothing.
///
/// ```
/// # use arrax::prelude::*;
/// let theirs = ndarray::array![[1.0, 2.0], [3.0, 4.0]].reversed_axes();
/// assert_eq!(Array::try_from(theirs)?, array![[1.0, 3.0], [2.0, 4.0]]);
/// # Ok::<(), arrax::Error>(())
/// ```
impl<T: Element, D: Dimension + 'static> TryFrom<ndarray::Array<T, D>> for Array {
    type Error = Error;

    fn try_from(mut owner: ndarray::Array<T, D>) -> Result<Self> {
        let (shape, strides) = (owner.shape().to_vec(), owner.strides().to_vec());
        let first = owner.as_mut_ptr().cast();
        // SAFETY: the elements are on the heap, so they stay put when their one owner is moved, and
        // that does nothing more with them than free them.
        unsafe { Self::from_foreign(first, &shape, &strides, T::DTYPE, true, owner) }
    }
}

/// Copies the elements, whatever their strides, into a row-major array on the CPU.
///
/// ```
/// # use arrax::prelude::*;
/// let theirs = ndarray::array![1, 2, 3, 4];
/// assert_eq!(Array::try_from(theirs.slice(ndarray::s![..;-2]))?, array![4, 2]);
/// # Ok::<(), arrax::Error>(())
/// ```
impl<T: Element, D: Dimension> TryFrom<ArrayView<'_, T, D>> for Array {
    type Error = Error;

    fn try_from(view: ArrayView<'_, T, D>) -> Result<Self> {
        if let Some(elements) = view.as_slice() {
            return Self::from_slice(elements, view.shape());
        }
        Self::filled_by(Meta::new(view.shape(), T::DTYPE, Device::Cpu)?, |bytes| {
            let size = size_of::<T>();
            view.iter()
                .enumerate()
                .for_each(|(at, element)| element.store(&mut bytes[at * size..]));
            Ok(())
        })
    }
}

/// Copies the elements, as for a view.
impl<T: Element, S: Data<Elem = T>, D: Dimension> TryFrom<&ArrayBase<S, D>> for Array {
    type Error = Error;

    fn try_from(array: &ArrayBase<S, D>) -> Result<Self> {
        array.view().try_into()
    }
}

/// Copies the elements, from any device or storage, into row-major order.
///
/// The number of axes must be that of `D`, and `T` a type that NumPy casts the dtype to safely.
///
/// ```
/// # use arrax::prelude::*;
/// let ours = array![[1, 2], [3, 4]];
/// assert_eq!(ndarray::Array2::<i32>::try_from(&ours.t())?, ndarray::array![[1, 3], [2, 4]]);
/// assert!(ndarray::Array1::<i32>::try_from(&ours).is_err());
/// assert!(ndarray::ArrayD::<u8>::try_from(&ours).is_err());
/// # Ok::<(), arrax::Error>(())
/// ```
impl<T: Element, D: Dimension> TryFrom<&Array> for ndarray::Array<T, D> {
    type Error = Error;

    fn try_from(array: &Array) -> Result<Self> {
        let (shape, rank) = (array.shape(), D::NDIM.unwrap_or(array.ndim()));
        ensure!(rank == array.ndim(), Value, "shape {} does not have {rank} axes", Tuple(shape));
        check_cast("the array", array.dtype(), T::DTYPE, Casting::Safe)?;
        let converted = ndarray::Array::from_shape_vec(IxDyn(shape), array.to_vec()?)
            .and_then(ndarray::Array::into_dimensionality);
        Ok(converted.expect("the rank was checked, and every array's size fits an `isize`"))
    }
}
