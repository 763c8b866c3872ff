//! Making, reading, filling and freeing arrays.

use std::ffi::{c_int, c_void};

use arrax::{
    Array, DType, Result, autograd,
    io::{self, Contents},
    sparse::{self, SType},
};
use arrax_base::{Tuple, bail, ensure, error};
use parking_lot::Mutex;

use crate::{
    arguments::{List, Out, Text},
    boundary::{Texts, functions, lend, lend_texts},
    codes::{DTYPES, STYPES, decode_device, decode_shape, encode_device},
    handles::{Handle, held},
};

pub type ArrayHandle = Handle<HeldArray>;

pub struct HeldArray {
    array: Array,
    /// The values and the index arrays of a sparse array, while they arrive one by one.
    arriving: Mutex<[Option<Array>; 3]>,
}

held!(HeldArray as "NDArrayHandle");

impl From<Array> for HeldArray {
    fn from(array: Array) -> Self {
        Self { array, arriving: Mutex::default() }
    }
}

impl ArrayHandle {
    pub fn array(self) -> Result<Array> {
        let held = self.get()?;
        let is_whole = held.arriving.lock().iter().all(Option::is_none);
        ensure!(is_whole, Runtime, "the sparse array has been given only some of its parts");
        Ok(held.array.clone())
    }
}

pub fn arrays(handles: &[ArrayHandle]) -> Result<Vec<Array>> {
    handles.iter().map(|handle| handle.array()).collect()
}

functions! {
    /// Makes an array of zeros.
    fn MXNDArrayCreateEx64(
        shape[ndim]: List<i64>,
        ndim: c_int,
        dev_type: c_int,
        dev_id: c_int,
        _delay_alloc: c_int,
        dtype: c_int,
        out: Out<ArrayHandle>,
    ) {
        let zeros = arrax::zeros_with(decode_shape(shape)?, DTYPES.decode(dtype)?);
        out.set(Handle::new(zeros.device(decode_device(dev_type, dev_id)?).run()?));
        Ok(())
    }

    /// Makes a sparse array of zeros. Its index arrays are int64, and take their sizes from what
    /// `MXNDArraySyncCopyFromNDArray` is given.
    fn MXNDArrayCreateSparseEx64(
        storage_type: c_int,
        shape[ndim]: List<i64>,
        ndim: c_int,
        dev_type: c_int,
        dev_id: c_int,
        _delay_alloc: c_int,
        dtype: c_int,
        num_aux: u32,
        aux_type[num_aux]: List<c_int>,
        _aux_ndims: List<c_int>,
        _aux_shape: List<i64>,
        out: Out<ArrayHandle>,
    ) {
        let stype = STYPES.decode(storage_type)?;
        let expected = vec![DTYPES.encode(DType::Int64)?; index_count(stype)];
        ensure!(
            aux_type == expected,
            Value,
            "{stype} has index arrays of the dtypes {expected:?}, not {aux_type:?}"
        );
        let zeros = sparse::zeros_with(stype, decode_shape(shape)?).dtype(DTYPES.decode(dtype)?);
        out.set(Handle::new(zeros.device(decode_device(dev_type, dev_id)?).run()?));
        Ok(())
    }

    /// Sets a part of a sparse array: -1 is the values, and from 0 come the row pointers and the
    /// columns of CSR, or the rows of row_sparse. The array cannot be used until it has had every
    /// part. To a dense array it copies that part of `source`.
    fn MXNDArraySyncCopyFromNDArray(target: ArrayHandle, source: ArrayHandle, part: c_int) {
        let (target, source) = (target.get()?, source.array()?);
        autograd::pause(|| match target.array.stype() {
            SType::Default => {
                let part = part_of(&source, part)?;
                check_size(&target.array, part.size())?;
                target.array.assign(part.reshape(target.array.shape())?)
            }
            _ => target.receive(&source, part),
        })
    }

    /// Sets all `size` elements, from row-major memory.
    fn MXNDArraySyncCopyFromCPU(handle: ArrayHandle, data: *const c_void, size: usize) {
        let (array, data) = (handle.array()?, List::new(data.cast::<u8>()));
        // SAFETY: the header asks for `size` elements of the array's dtype.
        let bytes = unsafe { data.slice(check_size(&array, size)?, "data") }?;
        // Any byte but 0 is true.
        let dtype = if array.dtype().is_bool() { DType::UInt8 } else { array.dtype() };
        let values = Array::from_bytes(bytes, array.shape(), dtype)?;
        autograd::pause(|| array.assign(values.to_device(array.device())?))
    }

    /// Copies all `size` elements to row-major memory.
    fn MXNDArraySyncCopyToCPU(handle: ArrayHandle, data: *mut c_void, size: usize) {
        let array = handle.array()?.detach();
        check_size(&array, size)?;
        ensure!(size == 0 || !data.is_null(), Value, "the argument `data` is null");
        let bytes = array.to_device(arrax::Device::Cpu)?.to_bytes()?;
        // SAFETY: the header asks for room for `size` elements, and `bytes` is new.
        unsafe { data.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    /// Gives the rank and the extents.
    fn MXNDArrayGetShapeEx64(handle: ArrayHandle, ndim: Out<c_int>, shape: Out<*const i64>) {
        let array = &handle.get()?.array;
        ndim.set(array.ndim() as c_int);
        shape.set(lend(array.shape().iter().map(|&extent| extent as i64)));
        Ok(())
    }

    /// Gives the code of the dtype.
    fn MXNDArrayGetDType(handle: ArrayHandle, dtype: Out<c_int>) {
        dtype.set(DTYPES.encode(handle.get()?.array.dtype())?);
        Ok(())
    }

    /// Gives the code and the number of the device.
    fn MXNDArrayGetContext(handle: ArrayHandle, dev_type: Out<c_int>, dev_id: Out<c_int>) {
        let (kind, number) = encode_device(handle.get()?.array.device())?;
        dev_type.set(kind);
        dev_id.set(number);
        Ok(())
    }

    /// Gives the code of the storage type.
    fn MXNDArrayGetStorageType(handle: ArrayHandle, storage_type: Out<c_int>) {
        storage_type.set(STYPES.encode(handle.get()?.array.stype())?);
        Ok(())
    }

    /// Waits until the array has been written.
    fn MXNDArrayWaitToRead(handle: ArrayHandle) {
        handle.get()?.array.wait_to_read()
    }

    /// Waits until the array has been read and written.
    fn MXNDArrayWaitToWrite(handle: ArrayHandle) {
        handle.get()?.array.wait_to_write()
    }

    /// Waits for all work.
    fn MXNDArrayWaitAll() {
        arrax::npx::waitall()
    }

    /// Frees the handle, and the memory unless another handle or a recorded graph needs it.
    fn MXNDArrayFree(handle: ArrayHandle) {
        handle.free()
    }

    /// Reads a file of MXNet's, `.npy`, `.npz` or safetensors. A list has no names.
    fn MXNDArrayLoad(
        path: Text,
        count: Out<u32>,
        handles: Out<*mut ArrayHandle>,
        name_count: Out<u32>,
        names: Out<Texts>,
    ) {
        let (keys, arrays): (Vec<String>, Vec<Array>) = match io::load(path.get()?)? {
            Contents::Named(named) => named.into_iter().unzip(),
            unnamed => (Vec::new(), unnamed.into_list()),
        };
        count.set(arrays.len() as u32);
        handles.set(lend(arrays.into_iter().map(Handle::new)));
        name_count.set(keys.len() as u32);
        names.set(lend_texts(&keys));
        Ok(())
    }
}

/// Gives the number of bytes in `size` elements, if the array has that many.
fn check_size(array: &Array, size: usize) -> Result<i128> {
    let shape = Tuple(array.shape());
    ensure!(size == array.size(), Value, "shape {shape} has {} elements, not {size}", array.size());
    Ok(size as i128 * array.dtype().size() as i128)
}

fn index_count(stype: SType) -> usize {
    match stype {
        SType::Default => 0,
        SType::RowSparse => 1,
        SType::Csr => 2,
    }
}

fn part_of(array: &Array, part: c_int) -> Result<Array> {
    match (array.stype(), part) {
        (SType::Default, -1) => Ok(array.clone()),
        (_, -1) => array.data(),
        (SType::Csr, 0) => array.indptr(),
        (SType::Csr, 1) | (SType::RowSparse, 0) => array.indices(),
        (stype, _) => bail!(Value, "an array of the storage type {stype} has no part {part}"),
    }
}

impl HeldArray {
    fn receive(&self, source: &Array, part: c_int) -> Result<()> {
        let (stype, shape) = (self.array.stype(), self.array.shape());
        let place =
            usize::try_from(i64::from(part) + 1).ok().filter(|&at| at <= index_count(stype));
        let place = place.ok_or_else(|| {
            error!(Value, "an array of the storage type {stype} has no part {part}")
        })?;
        let mut arriving = self.arriving.lock();
        arriving[place] = Some(source.copy()?);
        let whole = match (stype, &*arriving) {
            (SType::Csr, [Some(data), Some(indptr), Some(indices)]) => {
                sparse::csr_matrix((data, indices, indptr), shape)
            }
            (SType::RowSparse, [Some(data), Some(indices), _]) => {
                sparse::row_sparse_array((data, indices), shape)
            }
            _ => return Ok(()),
        };
        *arriving = Default::default();
        self.array.assign(whole?)
    }
}
