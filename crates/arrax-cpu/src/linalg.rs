//! Walks stacks of matrices, and hands each matrix to `arrax-lapack`.
//!
//! A long stack is shared among the threads. A short one is walked in order, and the threads then
//! share the blocks of each matrix. Either way a matrix gets the same arithmetic.

use std::ops::Range;

use arrax_base::{Error, Result, Tuple, error, kernel::Linalg};
use arrax_lapack::{Failure, MatMut, MatRef, Solver, Threads};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{Operand, faer_room, pool};

/// Roughly the multiplications that are worth a task.
const TASK_WORK: usize = 20_000;
/// What setting out on a matrix costs, in the same unit.
const MATRIX_WORK: usize = 200;

/// Runs [`Kernel::Linalg`](arrax_base::kernel::Kernel::Linalg).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn run(
    routine: Linalg,
    inputs: &[Operand<'_>],
    outputs: &[Operand<'_>],
) -> Result<()> {
    let [leading @ .., rows, columns] = inputs[0].layout.shape() else {
        unreachable!("a stack of matrices has two axes or more")
    };
    if outputs.iter().all(|output| output.layout.size() == 0) {
        return Ok(());
    }
    let stack = Stack { routine, inputs, outputs, leading };
    let count: usize = leading.iter().product();
    let work = (rows * columns).saturating_mul(*rows.min(columns)).saturating_add(MATRIX_WORK);
    let group = TASK_WORK.div_ceil(work).max(count / (16 * pool::thread_count()));
    let first_failure = Mutex::new(None::<(usize, Failure)>);
    let threads = faer_room::threads_for(inputs)?;
    threads(count.div_ceil(group), &|task| {
        let members = task * group..count.min((task + 1) * group);
        // SAFETY: the caller vouches for the operands, each task has its own members, and the
        // solver is the one for their dtype.
        let outcome = unsafe {
            match inputs[0].dtype.is_complex() {
                true => stack.factor_each(arrax_lapack::complex, members),
                false => stack.factor_each(arrax_lapack::real, members),
            }
        };
        if let Err(failure) = outcome {
            let mut first = first_failure.lock();
            *first = first.filter(|first| first.0 < failure.0).or(Some(failure));
        }
    });
    first_failure.into_inner().map_or(Ok(()), |(member, why)| Err(stack.explain(member, why)))
}

struct Stack<'a> {
    routine: Linalg,
    inputs: &'a [Operand<'a>],
    outputs: &'a [Operand<'a>],
    leading: &'a [usize],
}

impl Stack<'_> {
    /// Stops at the first member that fails. The operands must be valid, the inputs of type `T`,
    /// and nothing else may touch these members of the outputs.
    unsafe fn factor_each<T>(
        &self,
        solver: fn(Threads) -> Box<dyn Solver<T>>,
        members: Range<usize>,
    ) -> Result<(), (usize, Failure)> {
        let (mut solver, mut index) = (solver(faer_room::for_each), self.index_of(members.start));
        for member in members {
            // SAFETY: the caller vouches for the operands.
            unsafe { self.factor(&mut *solver, &index) }.map_err(|why| (member, why))?;
            for (position, &extent) in index.iter_mut().zip(self.leading).rev() {
                *position = if *position + 1 < extent { *position + 1 } else { 0 };
                if *position > 0 {
                    break;
                }
            }
        }
        Ok(())
    }

    /// As [`Self::factor_each`], for one member.
    unsafe fn factor<T>(&self, solver: &mut dyn Solver<T>, index: &[usize]) -> Result<(), Failure> {
        let input = |at: usize| Block::of(&self.inputs[at], index);
        let output = |at: usize| Block::of(&self.outputs[at], index);
        let has_more = self.outputs.len() > 1;
        // SAFETY: each output is taken once, with the element type that the routine documents.
        unsafe {
            let a = input(0).read();
            match self.routine {
                Linalg::Solve => solver.solve(a, input(1).read(), output(0).write()),
                Linalg::SolveLower => solver.solve_lower(a, input(1).read(), output(0).write()),
                Linalg::Det => solver.det(a).map(|det| output(0).start.cast::<T>().write(det)),
                Linalg::Slogdet => solver.slogdet(a).map(|(sign, log)| {
                    output(0).start.cast::<T>().write(sign);
                    output(1).start.cast::<f64>().write(log);
                }),
                Linalg::Cholesky => solver.cholesky(a, output(0).write()),
                Linalg::Qr => solver.qr(a, output(0).write(), has_more.then(|| output(1).write())),
                Linalg::Reflectors => solver.reflectors(a, output(0).write(), output(1).write()),
                Linalg::Shorten => solver.shorten(a, input(1).read(), output(0).write()),
                Linalg::Svd => {
                    let vectors = has_more.then(|| [output(1).write(), output(2).write()]);
                    solver.svd(a, output(0).write(), vectors)
                }
                Linalg::Eigh => {
                    solver.eigh(a, output(0).write(), has_more.then(|| output(1).write()))
                }
                Linalg::Eig => {
                    solver.eig(a, output(0).write(), has_more.then(|| output(1).write()))
                }
            }
        }
    }

    fn index_of(&self, mut member: usize) -> SmallVec<[usize; 4]> {
        let mut index = SmallVec::from_slice(self.leading);
        for position in index.iter_mut().rev() {
            (member, *position) = (member / *position, member % *position);
        }
        index
    }

    /// The messages start with NumPy's words, since programs look for those.
    fn explain(&self, member: usize, failure: Failure) -> Error {
        let place = match self.leading {
            [] => String::new(),
            _ => format!(" at index {} of the stack", Tuple(&self.index_of(member))),
        };
        match failure {
            Failure::Singular => error!(LinAlg, "Singular matrix{place}"),
            Failure::NotPositiveDefinite(order) => error!(
                LinAlg,
                "Matrix is not positive definite{place}: see its leading minor of order {order}"
            ),
            Failure::NotFinite => error!(LinAlg, "Array must not contain infs or NaNs{place}"),
            Failure::NoConvergence if self.routine == Linalg::Svd => {
                error!(LinAlg, "SVD did not converge{place}")
            }
            Failure::NoConvergence => error!(LinAlg, "Eigenvalues did not converge{place}"),
            Failure::Memory(bytes) => error!(Memory, "cannot allocate {bytes} bytes to work in"),
        }
    }
}

/// One member of an operand as a matrix: a vector is a column, and a number is 1 by 1.
struct Block {
    start: *mut u8,
    shape: [usize; 2],
    strides: [isize; 2],
}

impl Block {
    #[inline(always)]
    fn of(operand: &Operand<'_>, index: &[usize]) -> Self {
        let (leading, strides) = operand.layout.strides().split_at(index.len());
        let shape = &operand.layout.shape()[index.len()..];
        let offset: isize = index.iter().zip(leading).map(|(&i, step)| i as isize * step).sum();
        Self {
            start: operand.first().wrapping_offset(offset * operand.dtype.size() as isize),
            shape: [0, 1].map(|axis| shape.get(axis).copied().unwrap_or(1)),
            strides: [0, 1].map(|axis| strides.get(axis).copied().unwrap_or(1)),
        }
    }

    /// An empty array may have any address, but a matrix needs an aligned one.
    fn first<T>(&self) -> *mut T {
        if self.shape.contains(&0) { std::ptr::dangling_mut() } else { self.start.cast() }
    }

    /// The elements must be initialised values of `T` that nothing writes to during `'a`.
    unsafe fn read<'a, T>(self) -> MatRef<'a, T> {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        // SAFETY: the caller vouches for the elements.
        unsafe { MatRef::from_raw_parts(self.first(), rows, columns, down, across) }
    }

    /// The elements must be distinct places for a `T` that nothing else touches during `'a`.
    unsafe fn write<'a, T>(self) -> MatMut<'a, T> {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        // SAFETY: the caller vouches for the elements, which a solver writes before it reads.
        unsafe { MatMut::from_raw_parts_mut(self.first(), rows, columns, down, across) }
    }
}
