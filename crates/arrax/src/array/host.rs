//! Moving values between arrays and ordinary Rust data.

use arrax_base::Tuple;

use super::{
    Meta, reserve,
    storage::{Origin, Storage},
};
use crate::{Array, DType, Device, Element, Result, Scalar, dispatch, ensure, jit::recorder};

impl Array {
    /// A new array with a copy of `elements`, which are in row-major order.
    ///
    /// ```
    /// # use arrax::prelude::*;
    /// assert_eq!(Array::from_slice(&[1, 2, 3, 4], &[2, 2])?, array![[1, 2], [3, 4]]);
    /// # Ok::<(), arrax::Error>(())
    /// ```
    pub fn from_slice<T: Element>(elements: &[T], shape: &[usize]) -> Result<Self> {
        // SAFETY: the 15 element types are plain data without padding.
        let bytes =
            unsafe { std::slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) };
        Self::from_bytes(bytes, shape, T::DTYPE)
    }

    /// A new array with a copy of `bytes`, which are elements in row-major and native byte order.
    pub fn from_bytes(bytes: &[u8], shape: &[usize], dtype: DType) -> Result<Self> {
        let meta = Meta::new(shape, dtype, Device::Cpu)?;
        ensure!(
            bytes.len() == meta.bytes(),
            Value,
            "shape {} of {dtype} takes {} bytes, not {}",
            Tuple(shape),
            meta.bytes(),
            bytes.len()
        );
        let array = Self::for_values(meta)?;
        // SAFETY: the storage is new, so nothing else sees it, and it has that many bytes.
        unsafe { array.storage().data()?.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(array)
    }

    /// A new array on the host, whose bytes start as zeros and are then given to `fill`.
    pub(crate) fn filled_by(
        meta: Meta,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Self> {
        let bytes = meta.bytes();
        let array = recorder::suspended(|| Self::zeroed(meta))?;
        array.storage().note_outside_values();
        // SAFETY: the storage is new, so nothing else sees it, and it has that many zeros.
        fill(unsafe { std::slice::from_raw_parts_mut(array.storage().data()?, bytes) })?;
        Ok(array)
    }

    /// A new array that the host will fill.
    fn for_values(meta: Meta) -> Result<Self> {
        let storage = Storage::allocate(meta.device, meta.bytes(), Origin::Values)?;
        Ok(Self::owning(storage, meta.layout, meta.dtype, true))
    }

    /// A 0-d array. The number must fit the dtype.
    pub(crate) fn from_scalar(value: Scalar, dtype: DType, device: Device) -> Result<Self> {
        let array = Self::uninit(Meta::new(&[], dtype, device)?)?;
        array.fill(value)?;
        Ok(array)
    }

    /// The elements in row-major order, converted to `T` as [`astype`](Self::astype) converts.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let known = recorder::constant_value(self)?;
        recorder::suspended(|| {
            known.cast(T::DTYPE)?.read_real(|bytes| {
                let mut elements = reserve(self.size())?;
                elements.extend(bytes.chunks_exact(size_of::<T>()).map(T::load));
                Ok(elements)
            })
        })
    }

    /// The bytes of the elements, in row-major and native byte order.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.read_contiguous(|bytes| {
            let mut copy = reserve(bytes.len())?;
            copy.extend_from_slice(bytes);
            Ok(copy)
        })
    }

    /// The one element of an array of size 1, converted to `T`.
    pub fn item<T: Element>(&self) -> Result<T> {
        self.to_scalar().map(T::from_scalar)
    }

    /// The one element of an array of size 1.
    pub fn to_scalar(&self) -> Result<Scalar> {
        ensure!(
            self.size() == 1,
            Value,
            "only an array of one element converts to a number, not one of shape {}",
            Tuple(self.shape())
        );
        if self.is_ordinary() {
            return Ok(Scalar::from_bytes(&self.load(self.layout().offset()), self.dtype()));
        }
        self.read_contiguous(|bytes| Ok(Scalar::from_bytes(bytes, self.dtype())))
    }

    /// `read` runs under the storage's lock, so it must not use arrays.
    pub(crate) fn read_contiguous<R>(&self, read: impl FnOnce(&[u8]) -> Result<R>) -> Result<R> {
        if recorder::is_active() && self.device() != Device::Meta {
            let known = recorder::constant_value(self)?;
            return recorder::suspended(|| known.read_real(read));
        }
        self.read_real(read)
    }

    fn read_real<R>(&self, read: impl FnOnce(&[u8]) -> Result<R>) -> Result<R> {
        if self.is_sparse() {
            return self.untracked().to_dense()?.read_real(read);
        }
        let data = self.storage().data()?;
        if self.size() == 0 {
            return read(&[]);
        }
        if !self.device().is_host() {
            return self.untracked().to_device(Device::Cpu)?.read_real(read);
        }
        if !self.layout().is_contiguous() {
            let copy = Self::uninit(Meta::new(self.shape(), self.dtype(), self.device())?)?;
            copy.assign(self.untracked())?;
            return copy.read_real(read);
        }
        let item_size = self.dtype().size();
        dispatch::with_locks(&[self], &[], || {
            let first = data.wrapping_add(self.layout().offset() * item_size);
            // SAFETY: the elements are contiguous from `first`, and the lock keeps writers out.
            read(unsafe { std::slice::from_raw_parts(first, self.size() * item_size) })
        })
    }
}
