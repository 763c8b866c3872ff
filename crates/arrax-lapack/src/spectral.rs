//! Singular values, and the eigenvalues of Hermitian matrices.

use faer::{
    Conj, MatMut, MatRef, Par, Spec,
    dyn_stack::MemStack,
    linalg::{
        evd::{self, ComputeEigenvectors, tridiag},
        householder::{
            apply_block_householder_sequence_on_the_left_in_place_scratch as reflect_scratch,
            apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect_in_place,
        },
        qr::no_pivoting::factor::recommended_block_size,
        svd::{self, ComputeSvdVectors, SvdParams, bidiag},
    },
};

use crate::{
    Failure, Result, Threads,
    blocks::{Buffer, column, column_mut, copy, filled, keep_lower, stack, try_for_shares},
    divide,
    field::{Field, normalize},
    ql, qr,
};

/// Up to this order `faer`'s QR iterations find vectors faster than divide and conquer does.
const SMALL: usize = 40;

/// Decomposes a matrix that is at least as tall as it is wide, and destroys it.
pub(crate) fn svd<T: Field>(
    mut a: MatMut<'_, T>,
    mut values: MatMut<'_, f64>,
    vectors: Option<[MatMut<'_, T>; 2]>,
    threads: Threads,
) -> Result {
    let Ok(scale) = normalize(a.as_mut()) else {
        if a.as_ref().col_iter().flat_map(|column| column.iter()).any(|x| x.is_nan()) {
            return Err(Failure::NoConvergence);
        }
        values.fill(f64::NAN);
        vectors.into_iter().flatten().for_each(|mut side| side.fill(T::real(f64::NAN)));
        return Ok(());
    };
    let (m, n) = a.shape();
    let [mut for_s, mut for_u, mut for_v, mut for_r] = std::array::from_fn(|_| Buffer::default());
    let mut s = for_s.matrix(n, 1)?;
    let mut sides = match &vectors {
        Some([u, _]) => Some([for_u.matrix(m, u.ncols())?, for_v.matrix(n, n)?]),
        None => None,
    };
    if 2 * m > 3 * n {
        // The triangular factor of a tall matrix has the same values, and is much smaller.
        let (factors, mut r) = (qr::Factors::of(a, threads)?, for_r.matrix(n, n)?);
        factors.write_r(r.as_mut());
        let corner = sides.as_mut().map(|[u, v]| [u.as_mut().get_mut(..n, ..n), v.as_mut()]);
        svd_of_squarish(r, s.as_mut(), corner, threads)?;
        if let Some([u, _]) = &mut sides {
            u.as_mut().get_mut(n.., n..).diagonal_mut().fill(T::real(1.0));
            factors.apply_q(u.as_mut())?;
        }
    } else {
        let sides = sides.as_mut().map(|[u, v]| [u.as_mut(), v.as_mut()]);
        svd_of_squarish(a, s.as_mut(), sides, threads)?;
    }
    (0..n).for_each(|i| values[(i, 0)] = s[(i, 0)].re().abs() * scale);
    if let (Some([u_out, vh_out]), Some([u, mut v])) = (vectors, sides) {
        for j in 0..n {
            column_mut(v.as_mut(), j).iter_mut().for_each(|x| *x = x.conj());
        }
        copy(u_out, u.as_ref(), threads);
        copy(vh_out, v.as_ref().transpose(), threads);
    }
    Ok(())
}

/// Finds `s` and `[u, v]`, which must be zero, by way of a bidiagonal matrix.
fn svd_of_squarish<T: Field>(
    a: MatMut<'_, T>,
    s: MatMut<'_, T>,
    sides: Option<[MatMut<'_, T>; 2]>,
    threads: Threads,
) -> Result {
    let (m, n) = a.shape();
    let (wanted, u, v) = match sides {
        None => (ComputeSvdVectors::No, None, None),
        Some(sides) if n > SMALL => return svd_by_halves(a, s, sides, threads),
        Some([u, v]) if u.ncols() == n => (ComputeSvdVectors::Thin, Some(u), Some(v)),
        Some([u, v]) => (ComputeSvdVectors::Full, Some(u), Some(v)),
    };
    let mut params = Spec::<SvdParams, T>::default();
    params.recursion_threshold = usize::MAX;
    let mut memory = stack(svd::svd_scratch::<T>(m, n, wanted, wanted, Par::Seq, params))?;
    let s = s.col_mut(0).as_diagonal_mut();
    svd::svd(a.as_ref(), s, u, v, Par::Seq, MemStack::new(&mut memory), params)
        .map_err(|_| Failure::NoConvergence)
}

fn svd_by_halves<T: Field>(
    mut a: MatMut<'_, T>,
    mut s: MatMut<'_, T>,
    [mut u, mut v]: [MatMut<'_, T>; 2],
    threads: Threads,
) -> Result {
    let ((m, n), [mut for_factors, mut for_rows]) = (a.shape(), [0; 2].map(|_| Buffer::default()));
    let factors = for_factors.matrix(recommended_block_size::<T>(m, n), 2 * n - 1)?;
    let (mut left, mut right) = factors.split_at_col_mut(n);
    let mut memory =
        stack(bidiag::bidiag_in_place_scratch::<T>(m, n, Par::Seq, Default::default()))?;
    let (work, params) = (MemStack::new(&mut memory), Default::default());
    bidiag::bidiag_in_place(a.as_mut(), left.as_mut(), right.as_mut(), Par::Seq, work, params);

    // A phase on each row and each column makes the bidiagonal matrix real.
    let (mut d, mut e) = (filled(n, 0.0)?, filled(n - 1, 0.0)?);
    let (mut of_rows, mut of_columns) = (filled(n, T::real(1.0))?, filled(n, T::real(1.0))?);
    for i in 0..n {
        (d[i], of_rows[i]) = polar(a[(i, i)] * of_columns[i]);
        if i + 1 < n {
            (e[i], of_columns[i + 1]) = polar(a[(i, i + 1)].conj() * of_rows[i]);
        }
    }
    let mut buffer = Buffer::default();
    let (mut real_u, mut real_v) = buffer.matrix(n, 2 * n)?.split_at_col_mut(n);
    divide::bidiagonal(&mut d, &e, [real_u.as_mut(), real_v.as_mut()], threads)?;
    let mut order = rising(&d)?;
    order.reverse();
    (0..n).for_each(|i| s[(i, 0)] = T::real(d[order[i]]));
    arrange(u.as_mut(), real_u.as_ref(), &order, &of_rows);
    arrange(v.as_mut(), real_v.as_ref(), &order, &of_columns);
    u.as_mut().get_mut(n.., n..).diagonal_mut().fill(T::real(1.0));

    reflect(a.as_ref(), left.as_ref(), Conj::No, u, threads)?;
    let rows = for_rows.copy_of(a.as_ref().get(..n - 1, 1..).transpose(), threads)?;
    reflect(rows.as_ref(), right.as_ref(), Conj::Yes, v.get_mut(1.., ..), threads)
}

/// Decomposes the Hermitian matrix with the lower triangle of `a`, and destroys `a`.
pub(crate) fn eigh<T: Field>(
    mut a: MatMut<'_, T>,
    mut values: MatMut<'_, f64>,
    vectors: Option<MatMut<'_, T>>,
    threads: Threads,
) -> Result {
    let n = a.nrows();
    if n == 0 {
        return Ok(());
    }
    keep_lower(a.as_mut());
    (0..n).for_each(|i| a[(i, i)] = T::real(a[(i, i)].re()));
    let Ok(scale) = normalize(a.as_mut()) else {
        values.fill(f64::NAN);
        vectors.into_iter().for_each(|mut vectors| vectors.fill(T::real(f64::NAN)));
        return Ok(());
    };
    let mut buffer = Buffer::default();
    let whole = buffer.matrix(n, if vectors.is_some() { 1 + n } else { 1 })?;
    let (mut s, mut u) = whole.split_at_col_mut(1);
    // `faer`'s iteration can stall among elements that underflow, and leaves `a` as it was.
    let is_small = vectors.is_some() && n <= SMALL;
    if !is_small || eigh_of_small(a.as_ref(), s.as_mut(), u.as_mut()).is_err() {
        eigh_of_any(a, s.as_mut(), vectors.is_some().then_some(u.as_mut()), threads)?;
    }
    (0..n).for_each(|i| values[(i, 0)] = s[(i, 0)].re() * scale);
    vectors.into_iter().for_each(|vectors| copy(vectors, u.as_ref(), threads));
    Ok(())
}

fn eigh_of_small<T: Field>(a: MatRef<'_, T>, s: MatMut<'_, T>, u: MatMut<'_, T>) -> Result {
    let (s, wanted) = (s.col_mut(0).as_diagonal_mut(), ComputeEigenvectors::Yes);
    let params = Default::default();
    let mut memory =
        stack(evd::self_adjoint_evd_scratch::<T>(a.nrows(), wanted, Par::Seq, params))?;
    evd::self_adjoint_evd(a, s, Some(u), Par::Seq, MemStack::new(&mut memory), params)
        .map_err(|_| Failure::NoConvergence)
}

fn eigh_of_any<T: Field>(
    mut a: MatMut<'_, T>,
    mut s: MatMut<'_, T>,
    u: Option<MatMut<'_, T>>,
    threads: Threads,
) -> Result {
    let (n, mut for_factors, params) = (a.nrows(), Buffer::default(), Default::default());
    let mut factors = for_factors.matrix(recommended_block_size::<T>(n, n), n - 1)?;
    let mut memory = stack(tridiag::tridiag_in_place_scratch::<T>(n, Par::Seq, params))?;
    let work = MemStack::new(&mut memory);
    tridiag::tridiag_in_place(a.as_mut(), factors.as_mut(), Par::Seq, work, params);

    // A phase on each axis makes the tridiagonal matrix real.
    let (mut d, mut e, mut phases) =
        (filled(n, 0.0)?, filled(n - 1, 0.0)?, filled(n, T::real(1.0))?);
    (0..n).for_each(|i| d[i] = a[(i, i)].re());
    (1..n).for_each(|i| (e[i - 1], phases[i]) = polar(a[(i, i - 1)] * phases[i - 1]));
    let Some(mut u) = u else {
        e.iter_mut().for_each(|e| *e *= *e);
        ql::eigenvalues(&mut d, &mut e)?;
        (0..n).for_each(|i| s[(i, 0)] = T::real(d[i]));
        return Ok(());
    };
    let mut buffer = Buffer::default();
    let mut real = buffer.matrix(n, n)?;
    divide::tridiagonal(&mut d, &e, real.as_mut(), threads)?;
    let order = rising(&d)?;
    (0..n).for_each(|i| s[(i, 0)] = T::real(d[order[i]]));
    arrange(u.as_mut(), real.as_ref(), &order, &phases);
    reflect(a.as_ref().get(1.., ..n - 1), factors.as_ref(), Conj::No, u.get_mut(1.., ..), threads)
}

/// The magnitude and the phase of an element of a scaled matrix. A subnormal one has too few
/// digits for a phase, and counts as zero.
fn polar<T: Field>(x: T) -> (f64, T) {
    let size = x.abs();
    if size < f64::MIN_POSITIVE { (0.0, T::real(1.0)) } else { (size, x / size) }
}

/// The positions of the values, the least first.
fn rising(values: &[f64]) -> Result<Vec<usize>> {
    let mut order = filled(values.len(), 0)?;
    order.iter_mut().enumerate().for_each(|(i, place)| *place = i);
    order.sort_unstable_by(|&i, &j| values[i].total_cmp(&values[j]).then(i.cmp(&j)));
    Ok(order)
}

/// Fills the corner of `to` with real columns in an order, and puts a phase on each row.
fn arrange<T: Field>(mut to: MatMut<'_, T>, real: MatRef<'_, f64>, order: &[usize], phases: &[T]) {
    for (j, &source) in order.iter().enumerate() {
        let turned = column(real, source).iter().zip(phases).map(|(&x, &phase)| phase * x);
        column_mut(to.as_mut(), j).iter_mut().zip(turned).for_each(|(to, x)| *to = x);
    }
}

/// Multiplies `x` from the left by the reflections of one of `faer`'s reductions.
fn reflect<T: Field>(
    vectors: MatRef<'_, T>,
    factors: MatRef<'_, T>,
    conjugate: Conj,
    x: MatMut<'_, T>,
    threads: Threads,
) -> Result {
    try_for_shares(x, 256, threads, &|_, x| {
        let mut memory = stack(reflect_scratch::<T>(x.nrows(), factors.nrows(), x.ncols()))?;
        reflect_in_place(vectors, factors, conjugate, x, Par::Seq, MemStack::new(&mut memory));
        Ok(())
    })
}
