//! Eigenvalues of general matrices.

use std::ops::Range;

use faer::{
    MatMut, MatRef, Par,
    dyn_stack::MemStack,
    linalg::evd::{self, ComputeEigenvectors},
    perm::{swap_cols_idx, swap_rows_idx},
};
use num_complex::Complex64;

use crate::{
    Failure, Result, Threads,
    blocks::{Buffer, column_mut, filled, stack},
    field::{Field, exponent, normalize, power_of_two},
    lu::Elimination,
};

/// Decomposes `a`, and destroys it.
pub(crate) fn eig<T: Field>(
    mut a: MatMut<'_, T>,
    mut values: MatMut<'_, Complex64>,
    vectors: Option<MatMut<'_, Complex64>>,
    threads: Threads,
) -> Result {
    let (n, first_scale) = (a.nrows(), normalize(a.as_mut())?);
    let axes = balance(a.as_mut())?;
    let scale = normalize(a.as_mut())?;
    let (mut buffer, mut spectrum) = (Buffer::default(), filled(n, Complex64::ZERO)?);
    let mut found = vectors.is_some().then(|| buffer.matrix(n, n)).transpose()?;
    let wanted = if vectors.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
    let request =
        evd::evd_scratch::<T>(n, ComputeEigenvectors::No, wanted, Par::Seq, Default::default());
    let mut memory = stack(request)?;
    let target = found.as_mut().map(|found| found.as_mut());
    T::decompose(a.as_ref(), &mut spectrum, target, MemStack::new(&mut memory))?;
    (0..n).for_each(|i| values[(i, 0)] = spectrum[i] * scale * first_scale);

    if let (Some(mut vectors), Some(mut found)) = (vectors, found) {
        replace_overflowed(a.as_ref(), &spectrum, found.as_mut(), threads)?;
        for j in 0..n {
            normalize(found.as_mut().subcols_mut(j, 1))?;
            let vector = column_mut(found.as_mut(), j);
            vector.iter_mut().zip(&axes).for_each(|(x, axis)| *x *= axis.unit);
            standardize(vector, T::IS_REAL && spectrum[j].im == 0.0);
            vector.iter().zip(&axes).for_each(|(&x, axis)| vectors[(axis.origin, j)] = x);
        }
    }
    Ok(())
}

/// Finds again, by inverse iteration, the vectors that `faer` let grow out of range. Those of a
/// long Jordan block do.
fn replace_overflowed<T: Field>(
    a: MatRef<'_, T>,
    values: &[Complex64],
    mut vectors: MatMut<'_, Complex64>,
    threads: Threads,
) -> Result {
    let (n, mut buffer) = (a.nrows(), Buffer::default());
    for j in 0..n {
        if vectors.as_ref().col(j).is_all_finite() {
            continue;
        }
        if let Some(twin) = values[..j].iter().rposition(|&value| value == values[j]) {
            let (mut own, twin) = vectors.as_mut().two_cols_mut(j, twin);
            own.copy_from(twin);
            continue;
        }
        let mut shifted = buffer.matrix(n, n)?;
        for k in 0..n {
            (0..n).for_each(|i| shifted[(i, k)] = Complex64::new(a[(i, k)].re(), a[(i, k)].im()));
            shifted[(k, k)] -= values[j];
        }
        Elimination::of(shifted, threads).write_null_vector(column_mut(vectors.as_mut(), j));
    }
    Ok(())
}

/// Gives a vector unit length and, unless it is real, makes its largest element real.
fn standardize(vector: &mut [Complex64], real: bool) {
    let sizes = vector.iter().map(|x| x.norm()).enumerate();
    let (peak, size) = sizes.fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best });
    vector.iter_mut().for_each(|x| *x /= size);
    let length = vector.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
    let turn = if real { Complex64::ONE } else { vector[peak].conj() };
    vector.iter_mut().for_each(|x| *x = *x * turn / length);
    vector[peak].im = 0.0;
}

/// An axis of a balanced matrix, in terms of the original.
#[derive(Clone, Copy)]
struct Axis {
    origin: usize,
    unit: f64,
}

/// Parlett and Reinsch's balancing. A similarity that rounds nothing moves the eigenvalues that
/// can be read off to the ends of the diagonal, and gives each other row the size of its column.
/// Without it the roots of a badly scaled polynomial lose most of their digits.
fn balance<T: Field>(mut a: MatMut<'_, T>) -> Result<Vec<Axis>> {
    let mut axes = filled(a.nrows(), Axis { origin: 0, unit: 1.0 })?;
    axes.iter_mut().enumerate().for_each(|(i, axis)| axis.origin = i);
    let mut core = 0..a.nrows();
    let mut swap = |a: &mut MatMut<'_, T>, i, j| {
        swap_rows_idx(a.as_mut(), i, j);
        swap_cols_idx(a.as_mut(), i, j);
        axes.swap(i, j);
    };
    while let Some(row) = core.clone().rfind(|&i| stands_alone(a.as_ref(), i, core.clone())) {
        core.end -= 1;
        swap(&mut a, row, core.end);
    }
    while let Some(column) =
        core.clone().find(|&j| stands_alone(a.as_ref().transpose(), j, core.clone()))
    {
        swap(&mut a, column, core.start);
        core.start += 1;
    }

    let mut settled = false;
    while !std::mem::replace(&mut settled, true) {
        for i in core.clone() {
            let column = a.as_ref().get(core.clone(), i).norm_l2();
            let row = a.as_ref().get(i, core.clone()).norm_l2();
            let factor = power_of_two((exponent(row) - exponent(column)) / 2);
            let unit = axes[i].unit * factor;
            let gains = column * factor + row / factor < 0.95 * (column + row);
            if gains && (1e-150..1e150).contains(&unit) {
                a.as_mut().col_mut(i).iter_mut().for_each(|x| *x = *x * factor);
                a.as_mut().row_mut(i).iter_mut().for_each(|x| *x = *x / factor);
                (axes[i].unit, settled) = (unit, false);
            }
        }
    }
    Ok(axes)
}

/// Whether a row is zero off the diagonal, within some columns.
fn stands_alone<T: Field>(a: MatRef<'_, T>, row: usize, mut columns: Range<usize>) -> bool {
    columns.all(|j| j == row || a[(row, j)] == T::default())
}

/// The step that differs between real and complex matrices.
pub(crate) trait Eigen: Sized {
    fn decompose(
        a: MatRef<'_, Self>,
        values: &mut [Complex64],
        vectors: Option<MatMut<'_, Complex64>>,
        work: &mut MemStack,
    ) -> Result;
}

impl Eigen for Complex64 {
    fn decompose(
        a: MatRef<'_, Self>,
        values: &mut [Complex64],
        vectors: Option<MatMut<'_, Complex64>>,
        work: &mut MemStack,
    ) -> Result {
        let values = faer::ColMut::from_slice_mut(values).as_diagonal_mut();
        evd::evd_cplx(a, values, None, vectors, Par::Seq, work, Default::default())
            .map_err(|_| Failure::NoConvergence)
    }
}

impl Eigen for f64 {
    fn decompose(
        a: MatRef<'_, Self>,
        values: &mut [Complex64],
        mut vectors: Option<MatMut<'_, Complex64>>,
        work: &mut MemStack,
    ) -> Result {
        let (n, mut buffer) = (a.nrows(), Buffer::default());
        let whole = buffer.matrix(n, if vectors.is_some() { 2 * n + 2 } else { n + 2 })?;
        let (parts, rest) = whole.split_at_col_mut(2);
        let (mut enlarged, mut packed) = rest.split_at_col_mut(n);
        // `faer` floors the determinant of a 2 by 2 block, a square, at epsilon times the norm.
        // Near a norm of 1 that ruins the vectors of complex pairs within 1e-8 of each other.
        for j in 0..n {
            (0..n).for_each(|i| enlarged[(i, j)] = a[(i, j)] / f64::EPSILON);
        }
        let (mut re, mut im) = parts.two_cols_mut(0, 1);
        evd::evd_real(
            enlarged.as_ref(),
            re.as_mut().as_diagonal_mut(),
            im.as_mut().as_diagonal_mut(),
            None,
            vectors.is_some().then_some(packed.as_mut()),
            Par::Seq,
            work,
            Default::default(),
        )
        .map_err(|_| Failure::NoConvergence)?;

        // The vectors of a conjugate pair share two columns: the real part, then the imaginary.
        let mut j = 0;
        while j < n {
            let paired = im[j] != 0.0 && j + 1 < n;
            values[j] = Complex64::new(re[j], im[j].abs()) * f64::EPSILON;
            if paired {
                values[j + 1] = values[j].conj();
            }
            if let Some(vectors) = &mut vectors {
                for i in 0..n {
                    vectors[(i, j)] = packed[(i, j)].into();
                    if paired {
                        vectors[(i, j)].im = packed[(i, j + 1)];
                        vectors[(i, j + 1)] = vectors[(i, j)].conj();
                    }
                }
            }
            j += 1 + usize::from(paired);
        }
        Ok(())
    }
}
