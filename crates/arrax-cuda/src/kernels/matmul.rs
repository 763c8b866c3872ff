//! Matrix products: on cuBLAS, or else as a reduction.
//!
//! cuBLAS reads matrices by columns, so it sees a row-major one transposed. It is therefore asked
//! for `Cᵀ = Bᵀ Aᵀ`.

use std::ffi::c_int;

use arrax_base::{
    DType, Result,
    kernel::{Binary, Expr, Reduce, Reduction},
};

use super::{copy, fill_with_zeros, fused, packed, row_major};
use crate::{
    Allocation, Operand,
    api::{
        Handle,
        cublas::{self, Cublas},
    },
    session::{Session, Temporary},
    space::{Column, Walk},
};

/// What NVIDIA advises for Hopper. With its own, cuBLAS allocates nothing while a graph is captured.
const WORKSPACE_BYTES: usize = 32 << 20;

pub(super) struct Blas {
    handle: Handle,
    stream: Option<Handle>,
    workspace: Allocation,
}

/// The library and its handle, which queues work where the session does.
fn blas(session: &mut Session) -> Result<(&'static Cublas, Handle)> {
    let (api, stream) = (cublas::get()?, session.stream);
    let blas = match session.libraries.blas.take() {
        Some(blas) => blas,
        None => {
            let workspace = session.gpu.heap.allocate(session, WORKSPACE_BYTES)?;
            let mut handle = Handle::NULL;
            // SAFETY: the context is current, and the handle is used once it exists.
            unsafe {
                session.with_room(|| api.check((api.cublasCreate_v2)(&raw mut handle)))?;
                let mode = cublas::MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
                api.check((api.cublasSetMathMode)(handle, mode))?;
            }
            Blas { handle, stream: None, workspace }
        }
    };
    let blas = session.libraries.blas.insert(blas);
    if blas.stream != Some(stream) {
        let (handle, workspace) = (blas.handle, blas.workspace.address());
        // SAFETY: the stream and the workspace are never freed. Setting the one resets the other.
        unsafe {
            api.check((api.cublasSetStream_v2)(handle, stream))?;
            api.check((api.cublasSetWorkspace_v2)(handle, workspace, WORKSPACE_BYTES))?;
        }
        blas.stream = Some(stream);
    }
    Ok((api, blas.handle))
}

/// How cuBLAS finds the transpose of the matrices in an operand's last two axes.
#[derive(Clone, Copy)]
struct Storage {
    /// `CUBLAS_OP_T` if they lie by columns, and otherwise `CUBLAS_OP_N`.
    operation: c_int,
    leading: c_int,
}

impl Storage {
    fn of(operand: &Operand) -> Option<Self> {
        let mut axes = operand.layout.axes().rev();
        let (columns, rows) = (axes.next()?, axes.next()?);
        let lying = |operation, (length, step): (usize, isize), (count, pitch): (usize, isize)| {
            let leading = if count == 1 { length as isize } else { pitch };
            let is_valid = (length == 1 || step == 1) && leading >= length as isize;
            Some(Self { operation, leading: leading.try_into().ok().filter(|_| is_valid)? })
        };
        lying(0, columns, rows).or_else(|| lying(1, rows, columns))
    }
}

/// The extent of the one axis that the leading axes merge into, and the strides along it in bytes.
fn batch(operands: [&Operand; 3]) -> Option<(usize, [i64; 3])> {
    let (shape, rank) = (operands[2].shape(), operands[2].layout.rank());
    let walk = Walk::new(shape, 0..rank - 2, &operands.map(|operand| Column::of(operand, rank)));
    let mut axes = walk.axes();
    let (count, strides) = axes.next().unwrap_or((1, &[0; 3]));
    let is_simple = axes.len() == 0 && strides.iter().all(|&stride| stride >= 0);
    is_simple.then(|| (count, [strides[0], strides[1], strides[2]]))
}

pub(super) fn run(session: &mut Session, a: &Operand, b: &Operand, c: &Operand) -> Result<()> {
    let (rank, depth) = (c.layout.rank(), a.shape()[a.layout.rank() - 1]);
    let (stack, sides) = c.shape().split_at(rank - 2);
    if depth == 0 {
        return fill_with_zeros(session, c);
    }
    let extents = [stack.iter().product(), sides[0], sides[1], depth];
    let fits = extents.iter().all(|&extent| c_int::try_from(extent).is_ok());
    let Some(data_type) = cublas::data_type(c.dtype).filter(|_| fits) else {
        return by_reduction(session, a, b, c);
    };
    if !c.layout.is_contiguous() {
        let product = session.temporary(row_major(c.shape()), c.dtype)?;
        run(session, a, b, &product)?;
        return copy(session, &product, c);
    }

    // A factor is copied if cuBLAS cannot describe its matrices, or how they repeat.
    let mut usable = |own: &Operand| -> Result<Temporary> {
        match (Storage::of(own), batch([own, c, c])) {
            (Some(_), Some(_)) => Ok(own.clone().into()),
            (None, Some((_, [0, ..]))) => {
                let matrix =
                    (2..own.layout.rank()).fold(own.layout.clone(), |it, _| it.select(0, 0));
                packed(session, &own.view(|_| matrix.clone()), row_major(matrix.shape()))
            }
            _ => packed(
                session,
                own,
                row_major(&[stack, &own.shape()[own.layout.rank() - 2..]].concat()),
            ),
        }
    };
    let (a, b) = (usable(a)?, usable(b)?);
    let described = Storage::of(&a).zip(Storage::of(&b)).zip(batch([&a, &b, c]));
    let ((left, right), (mut count, strides)) =
        described.expect("what would not do has been copied");
    let [step_a, step_b, step_c] = strides.map(|bytes| bytes / c.dtype.size() as i64);

    // Stacked rows times one matrix are one product.
    let [mut m, n, k] = [sides[0], sides[1], depth].map(|extent| extent as c_int);
    let are_stacked = left.operation == 0 && step_a == i64::from(m) * i64::from(left.leading);
    if let (true, 0, Some(rows)) = (are_stacked, step_b, m.checked_mul(count as c_int)) {
        (m, count) = (rows, 1);
    }
    let compute = match c.dtype {
        DType::Float64 | DType::Complex128 => cublas::COMPUTE_64F,
        DType::Float32 if crate::allows_tf32() => cublas::COMPUTE_32F_FAST_TF32,
        _ => cublas::COMPUTE_32F,
    };
    let ((api, handle), [one, zero]) =
        (blas(session)?, [true, false].map(|it| cublas::factor(it, c.dtype)));
    let (a, b, c) = (a.first(), b.first(), c.first());
    // SAFETY: the descriptions are those of the operands, and the factors have the compute type.
    #[rustfmt::skip]
    let status = unsafe {
        if count == 1 {
            (api.cublasGemmEx)(
                handle, right.operation, left.operation, n, m, k,
                one, b, data_type, right.leading, a, data_type, left.leading,
                zero, c, data_type, n,
                compute, cublas::GEMM_DEFAULT,
            )
        } else {
            (api.cublasGemmStridedBatchedEx)(
                handle, right.operation, left.operation, n, m, k,
                one, b, data_type, right.leading, step_b, a, data_type, left.leading, step_a,
                zero, c, data_type, n, step_c,
                count as c_int, compute, cublas::GEMM_DEFAULT,
            )
        }
    };
    api.check(status)
}

/// Sums `a[.., i, _, k] * b[.., _, j, k]` over `k`.
fn by_reduction(session: &mut Session, a: &Operand, b: &Operand, c: &Operand) -> Result<()> {
    let (dtype, computed, mut terms) = (c.dtype, c.dtype.computed(), Expr::default());
    let [left, right] = [0, 1].map(|position| {
        let stored = terms.input(position, dtype);
        terms.cast(stored, computed)
    });
    terms.binary(Binary::Multiply.on(computed), left, right);
    let (rank_a, rank_b, rank) = (a.layout.rank(), b.layout.rank(), c.layout.rank());
    let factors = [
        a.view(|layout| layout.insert_axis(rank_a - 1, 1, 0)),
        b.view(|layout| layout.move_axis(rank_b - 2, rank_b - 1).insert_axis(rank_b - 2, 1, 0)),
    ];
    let reduce = Reduce {
        shape: &[c.shape(), &a.shape()[rank_a - 1..]].concat(),
        terms: &terms,
        reduction: Reduction::Fold(Binary::Add.on(computed)),
        finish: Some(&Expr::conversion(computed, dtype)),
    };
    fused::reduce(session, reduce, &factors, &c.view(|layout| layout.insert_axis(rank, 1, 0)))
}
