//! Sparse arrays as the dense ones that files store them in.

use super::block::for_each_piece;
use crate::{
    Array, DType, Device, Element, ErrorKind, Result, error,
    sparse::{self, Parts, Pattern, SType},
};

/// The parts of a sparse array, or where to find them.
pub(super) struct Sparse<Part> {
    pub stype: SType,
    pub shape: Vec<usize>,
    pub data: Part,
    pub indices: Part,
    /// Only CSR has it.
    pub indptr: Option<Part>,
}

impl<Part> Sparse<Part> {
    pub fn try_map<T>(&self, mut convert: impl FnMut(&Part) -> Result<T>) -> Result<Sparse<T>> {
        Ok(Sparse {
            stype: self.stype,
            shape: self.shape.clone(),
            data: convert(&self.data)?,
            indices: convert(&self.indices)?,
            indptr: self.indptr.as_ref().map(convert).transpose()?,
        })
    }
}

impl Sparse<Array> {
    /// The parts of an array, unless it is dense.
    pub fn of(array: &Array) -> Result<Option<Self>> {
        let (stype, array) = (array.stype(), array.detach());
        if stype == SType::Default {
            return Ok(None);
        }
        let indptr = (stype == SType::Csr).then(|| array.indptr()).transpose()?;
        let (shape, data, indices) = (array.shape().into(), array.data()?, array.indices()?);
        Ok(Some(Self { stype, shape, data, indices, indptr }))
    }

    /// The array of parts that were just read, and that nothing else has.
    pub fn assemble(self) -> Result<Array> {
        let _host = Device::Cpu.enter();
        // The constructors check, sort and sum, but on copies, which would double the memory.
        if self.is_canonical()? {
            let pattern = Pattern::new(&self.shape, self.indices, self.indptr);
            return Parts::new(pattern, self.data).into_array();
        }
        let Self { shape, data, indices, indptr, .. } = &self;
        let array = match indptr {
            Some(indptr) => sparse::csr_matrix((data, indices, indptr), &shape[..]),
            None => sparse::row_sparse_array((data, indices), &shape[..]),
        };
        array.map_err(|fault| match fault.kind() {
            ErrorKind::Memory | ErrorKind::Runtime => fault,
            _ => error!(Value, "corrupt: {}", fault.message()),
        })
    }

    /// Whether the parts are exactly as a sparse array keeps its own.
    fn is_canonical(&self) -> Result<bool> {
        let Self { shape, data, indices, indptr, .. } = self;
        let is_index = |array: &Array| array.dtype() == DType::Int64 && array.ndim() == 1;
        let count = indices.size();
        // The indices are runs that each increase: one for each row, or one in all.
        let (extent, row, starts) = match (indptr, &shape[..]) {
            (Some(indptr), &[rows, columns]) if is_index(indptr) && indptr.size() == rows + 1 => {
                (columns, &[][..], indptr.to_vec()?)
            }
            (None, [rows, row @ ..]) => (*rows, row, vec![0, count as i64]),
            _ => return Ok(false),
        };
        let mut is_sound = is_index(indices)
            && data.shape() == [&[count], row].concat()
            && data.layout().is_contiguous()
            && (starts[0], starts[starts.len() - 1]) == (0, count as i64)
            && starts.is_sorted();
        if !is_sound {
            return Ok(false);
        }
        let (mut position, mut run, mut last) = (0, 0, -1);
        for_each_piece(indices, &mut |bytes| {
            for index in bytes.chunks_exact(size_of::<i64>()).map(i64::load) {
                while starts[run] == position {
                    (run, last) = (run + 1, -1);
                }
                is_sound &= last < index && (index as usize) < extent;
                (position, last) = (position + 1, index);
            }
            Ok(())
        })?;
        Ok(is_sound)
    }
}
