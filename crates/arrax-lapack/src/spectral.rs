//! Singular values, and the eigenvalues of Hermitian matrices.

use faer::{
    MatMut, MatRef, Par, Spec,
    dyn_stack::MemStack,
    linalg::{
        evd::{self, ComputeEigenvectors},
        svd::{self, ComputeSvdVectors, SvdParams},
    },
};

use crate::{
    Failure, Result, Threads, bisection,
    blocks::{Buffer, column, column_mut, copy, filled, keep_lower, stack},
    condense::{self, Diagonals},
    divide,
    field::{Field, normalize},
    ql,
    qr::Bands,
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
    let [mut for_s, mut for_u, mut for_v] = std::array::from_fn(|_| Buffer::default());
    let mut s = for_s.matrix(n, 1)?;
    let mut sides = match &vectors {
        Some([u, _]) => Some([for_u.matrix(m, u.ncols())?, for_v.matrix(n, n)?]),
        None => None,
    };
    if let Some([u, _]) = &mut sides {
        u.as_mut().get_mut(n.., n..).diagonal_mut().fill(T::real(1.0));
    }
    if n > 0 {
        let sides = sides.as_mut().map(|[u, v]| [u.as_mut(), v.as_mut()]);
        svd_of_scaled(a, s.as_mut(), sides, threads)?;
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

/// Finds `s` and `[u, v]`, which must be zero but for an identity in any further columns of `u`.
fn svd_of_scaled<T: Field>(
    a: MatMut<'_, T>,
    mut s: MatMut<'_, T>,
    sides: Option<[MatMut<'_, T>; 2]>,
    threads: Threads,
) -> Result {
    let (m, n) = a.shape();
    if 2 * m > 3 * n {
        return svd_of_tall(a, s, sides, threads);
    }
    let (mut for_right, mut for_real) = (Buffer::default(), Buffer::default());
    let sides = match sides {
        Some(sides) if n <= SMALL => return svd_of_small(a.as_ref(), s, sides),
        other => other,
    };
    let (mut diagonals, reflections) = condense::bidiagonal(a, for_right.matrix(n, n)?, threads)?;
    let Some([mut u, mut v]) = sides else {
        let values = bisection::singular_values(diagonals, threads)?;
        (0..n).for_each(|i| s[(i, 0)] = T::real(values[i]));
        return Ok(());
    };
    let Diagonals { main, beside } = &mut diagonals;
    let (mut real_u, mut real_v) = for_real.matrix(n, 2 * n)?.split_at_col_mut(n);
    divide::bidiagonal(main, beside, [real_u.as_mut(), real_v.as_mut()], threads)?;
    let mut order = rising(main)?;
    order.reverse();
    (0..n).for_each(|i| s[(i, 0)] = T::real(main[order[i]]));
    arrange(u.as_mut(), real_u.as_ref(), &order);
    arrange(v.as_mut(), real_v.as_ref(), &order);
    reflections[0].apply(u, false, threads)?;
    reflections[1].apply(v.get_mut(1.., ..), false, threads)
}

/// The triangular factors of a tall matrix have the same values, and are much smaller.
fn svd_of_tall<T: Field>(
    a: MatMut<'_, T>,
    s: MatMut<'_, T>,
    sides: Option<[MatMut<'_, T>; 2]>,
    threads: Threads,
) -> Result {
    let ((m, n), [mut for_short, mut for_u]) = (a.shape(), [0; 2].map(|_| Buffer::default()));
    let is_full = sides.as_ref().is_some_and(|[u, _]| u.ncols() > n);
    let count = if is_full { 1 } else { Bands::<T>::count(m, n) };
    let (bands, mut short) = (Bands::of(a, n, count, threads)?, for_short.matrix(count * n, n)?);
    bands.write_triangles(short.as_mut());
    let Some([u, v]) = sides else { return svd_of_scaled(short, s, None, threads) };
    let mut short_u = for_u.matrix(count * n, n)?;
    svd_of_scaled(short, s, Some([short_u.as_mut(), v]), threads)?;
    bands.expand(short_u, u)
}

fn svd_of_small<T: Field>(
    a: MatRef<'_, T>,
    s: MatMut<'_, T>,
    [u, v]: [MatMut<'_, T>; 2],
) -> Result {
    let ((m, n), mut params) = (a.shape(), Spec::<SvdParams, T>::default());
    let wanted = if u.ncols() == n { ComputeSvdVectors::Thin } else { ComputeSvdVectors::Full };
    params.recursion_threshold = usize::MAX;
    let mut memory = stack(svd::svd_scratch::<T>(m, n, wanted, wanted, Par::Seq, params))?;
    let s = s.col_mut(0).as_diagonal_mut();
    svd::svd(a, s, Some(u), Some(v), Par::Seq, MemStack::new(&mut memory), params)
        .map_err(|_| Failure::NoConvergence)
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
    a: MatMut<'_, T>,
    mut s: MatMut<'_, T>,
    u: Option<MatMut<'_, T>>,
    threads: Threads,
) -> Result {
    let n = a.nrows();
    let (Diagonals { mut main, mut beside }, reflections) = condense::tridiagonal(a, threads)?;
    let Some(mut u) = u else {
        beside.iter_mut().for_each(|x| *x *= *x);
        ql::eigenvalues(&mut main, &mut beside)?;
        (0..n).for_each(|i| s[(i, 0)] = T::real(main[i]));
        return Ok(());
    };
    let mut buffer = Buffer::default();
    let mut real = buffer.matrix(n, n)?;
    divide::tridiagonal(&mut main, &beside, real.as_mut(), threads)?;
    let order = rising(&main)?;
    (0..n).for_each(|i| s[(i, 0)] = T::real(main[order[i]]));
    arrange(u.as_mut(), real.as_ref(), &order);
    reflections.apply(u.get_mut(1.., ..), false, threads)
}

/// The positions of the values, the least first.
fn rising(values: &[f64]) -> Result<Vec<usize>> {
    let mut order = filled(values.len(), 0)?;
    order.iter_mut().enumerate().for_each(|(i, place)| *place = i);
    order.sort_unstable_by(|&i, &j| values[i].total_cmp(&values[j]).then(i.cmp(&j)));
    Ok(order)
}

/// Fills the corner of `to` with real columns in an order.
fn arrange<T: Field>(mut to: MatMut<'_, T>, real: MatRef<'_, f64>, order: &[usize]) {
    for (j, &source) in order.iter().enumerate() {
        let pairs = column_mut(to.as_mut(), j).iter_mut().zip(column(real, source));
        pairs.for_each(|(to, &x)| *to = T::real(x));
    }
}
