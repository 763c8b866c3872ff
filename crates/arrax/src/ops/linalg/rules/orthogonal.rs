//! The derivatives of the QR and the singular value decompositions.

use super::{
    spectral::over_gaps,
    systems::{imaginary_part, under, under_adjoint},
    total,
};
use crate::{
    Array, Result, matmul,
    ops::{
        elementwise::map,
        linalg::matrices::{
            adjoint, as_column, as_row, diagonal_matrix, diagonal_of, first_columns, first_rows,
            lower_half, minus_adjoint, plus_adjoint, triple, upper,
        },
    },
    real,
};

fn columns(a: &Array) -> usize {
    a.shape()[a.ndim() - 1]
}

/// The reduced factors of `a = q r`. The leading columns of `a` must be independent.
pub(super) struct Qr {
    q: Array,
    r: Array,
    rank: usize,
}

impl Qr {
    pub fn new(factors: &[Array]) -> Self {
        Self { r: factors[0].clone(), q: factors[1].clone(), rank: columns(&factors[1]) }
    }

    /// The adjoint of the leading square of `r`, which is lower triangular.
    fn triangle(&self) -> Result<Array> {
        adjoint(&first_columns(&self.r, self.rank))
    }

    pub fn tangents(&self, da: &Array) -> Result<Vec<Array>> {
        let (Self { q, r, .. }, qh) = (self, adjoint(&self.q)?);
        let b = adjoint(&under(&self.triangle()?, &adjoint(&first_columns(da, self.rank))?)?)?;
        let c = matmul(&qh, &b)?;
        let turn = minus_adjoint(&lower_half(&c)?)?;
        let dr = upper(&(matmul(&qh, da)? - matmul(&turn, r)?)?)?;
        Ok(vec![dr, (b + matmul(q, &(turn - c)?)?)?])
    }

    pub fn gradient(&self, gr: Option<&Array>, gq: Option<&Array>) -> Result<Array> {
        let Self { q, r, rank } = self;
        let gr = gr.map_or_else(|| crate::zeros_like(r), |gr| upper(&first_rows(gr, *rank)))?;
        let gq = gq.map_or_else(|| crate::zeros_like(q), |gq| Ok(gq.clone()))?;
        let along = matmul(&adjoint(q)?, &gq)?;
        let turn = (&along - matmul(&gr, &adjoint(r)?)?)?;
        let gb = (gq + matmul(q, &(lower_half(&minus_adjoint(&turn)?)? - along)?)?)?;
        let leading = adjoint(&under_adjoint(&self.triangle()?, &adjoint(&gb)?)?)?;
        let ga = matmul(q, &gr)?;
        let first = first_columns(&ga, *rank);
        first.assign((&first + leading)?)?;
        Ok(ga)
    }
}

/// The reduced factors of `a = u diag(s) vᴴ`. Each pair of complex vectors has a phase to share,
/// and these rules turn `u` alone: they are right for functions that do not depend on that choice.
pub(super) struct Svd {
    s: Array,
    u: Array,
    v: Array,
}

impl Svd {
    pub fn new(factors: &[Array]) -> Result<Self> {
        Ok(Self { s: factors[0].clone(), u: factors[1].clone(), v: adjoint(&factors[2])? })
    }

    /// Divides each column by its singular value. Zero over zero counts as zero, as for gaps.
    fn over_values(&self, x: &Array) -> Result<Array> {
        map([x, &as_row(&self.s)], x.dtype(), |[x, s]| {
            x / s.unless(s.eq(0) & x.eq(0), 1).cast(x.dtype())
        })
    }

    /// The part of `x` outside the span of a side, over the singular values. A square side has none.
    fn outside(&self, side: &Array, x: &Array) -> Option<Result<Array>> {
        let is_tall = side.shape()[side.ndim() - 2] > columns(side);
        is_tall.then(|| self.over_values(&(x - matmul(side, &matmul(&adjoint(side)?, x)?)?)?))
    }

    /// How the diagonal of `x` turns the phases, for complex matrices.
    fn phases(&self, x: &Array) -> Option<Result<Array>> {
        let phases = || self.over_values(&diagonal_matrix(&imaginary_part(&diagonal_of(x))?)?);
        x.dtype().is_complex().then(phases)
    }

    pub fn tangents(&self, da: &Array, of_vectors: bool) -> Result<Vec<Array>> {
        let Self { s, u, v } = self;
        let moved = matmul(da, v)?;
        let inner = matmul(&adjoint(u)?, &moved)?;
        let ds = real(&diagonal_of(&inner))?;
        if !of_vectors {
            return Ok(vec![ds]);
        }
        let squares = (s * s)?;
        let turn = |scale: Array| over_gaps(&plus_adjoint(&(&inner * scale)?)?, &squares);
        let of_u = total([Some(turn(as_row(s))), self.phases(&inner)])?;
        let du = total([Some(matmul(u, &of_u)), self.outside(u, &moved)])?;
        let beyond = self.outside(v, &matmul(&adjoint(da)?, u)?);
        let dv = total([Some(matmul(v, &turn(as_column(s))?)), beyond])?;
        Ok(vec![ds, du, adjoint(&dv)?])
    }

    pub fn gradient(
        &self,
        gs: Option<&Array>,
        gu: Option<&Array>,
        gvh: Option<&Array>,
    ) -> Result<Array> {
        let Self { s, u, v } = self;
        let (vh, gv, squares) = (adjoint(v)?, gvh.map(adjoint).transpose()?, (s * s)?);
        let turn = |along: &Array| plus_adjoint(&over_gaps(along, &squares)?);
        let along_u = gu.map(|gu| matmul(&adjoint(u)?, gu)).transpose()?;
        let turns = [
            along_u.as_ref().map(|along| turn(along)? * as_row(s)),
            along_u.as_ref().and_then(|along| self.phases(along)),
            gv.as_ref().map(|gv| turn(&matmul(&vh, gv)?)? * as_column(s)),
        ];
        total([
            gs.map(|gs| matmul(&(u * as_row(gs))?, &vh)),
            (gu.is_some() || gv.is_some()).then(|| triple(u, &total(turns)?, &vh)),
            gu.and_then(|gu| self.outside(u, gu)).map(|beyond| matmul(&beyond?, &vh)),
            gv.and_then(|gv| self.outside(v, &gv)).map(|beyond| matmul(u, &adjoint(&beyond?)?)),
        ])
    }
}
