//! Reshaping to extents that are not constants.

use arrax::DType;

use super::{
    build::{Tensor, node},
    extent::Extent,
    translator::Translator,
};

impl Translator<'_> {
    /// At most one extent of `shape` is unknown.
    pub fn reshape(&self, x: &Tensor, mut shape: Vec<Extent>) -> Tensor {
        let known = Extent::product(shape.iter().filter(|extent| extent.is_known()));
        let rest = Extent::product(&x.shape).over(&known);
        shape.iter_mut().filter(|extent| !extent.is_known()).for_each(|open| *open = rest.clone());

        let reversed = |shape: &[Extent]| shape.iter().rev().cloned().collect::<Vec<_>>();
        let entry = if let Some(codes) = codes(&x.shape, &shape) {
            node!(self, "Reshape", [x], shape = codes)
        } else if let Some(mut codes) = codes(&reversed(&x.shape), &reversed(&shape)) {
            codes.reverse();
            node!(self, "Reshape", [x], shape = codes, reverse = true)
        } else if shape.iter().all(Extent::is_known) {
            // Some extent varies, or there would be codes. A template spans those that do.
            let varies = |extent: &Extent| extent.constant().is_none();
            let start = shape.iter().position(varies).unwrap_or(0);
            let end = shape.iter().rposition(varies).unwrap_or(0) + 1;
            let merged = [&shape[..start], &[Extent::UNKNOWN], &shape[end..]].concat();
            let template = self.full(&shape[start..end], 0.into(), DType::Float32);
            let inputs = vec![self.reshape(x, merged).entry, self.detached(&template).entry];
            node!(self, "reshape_like", inputs, lhs_begin = start, lhs_end = start + 1)
        } else {
            self.bind_for_codes(x, &shape);
            x.entry
        };
        Tensor { entry, shape, dtype: x.dtype }
    }

    /// Binds axes so that the next pass finds codes: where it can, to those that they replace.
    fn bind_for_codes(&self, x: &Tensor, shape: &[Extent]) {
        for (axis, extent) in shape.iter().enumerate().filter(|(_, own)| !own.axes.is_empty()) {
            match x.shape.get(axis) {
                Some(old) if self.example(old) == self.example(extent) => self.require(old, extent),
                _ => _ = self.fix(extent),
            }
        }
    }
}

/// A shape in the notation of `Reshape`, where 0 keeps the extent at that place and one -1 takes
/// what is left.
fn codes(from: &[Extent], to: &[Extent]) -> Option<Vec<isize>> {
    let code = |(axis, extent): (usize, &Extent)| match extent.constant() {
        Some(constant) => constant as isize,
        None if from.get(axis).is_some_and(|old| old.is(extent)) => 0,
        None => -1,
    };
    let mut codes: Vec<_> = to.iter().enumerate().map(code).collect();
    codes.resize(to.len().max(1), 1);
    (codes.iter().filter(|&&code| code < 0).count() <= 1).then_some(codes)
}
