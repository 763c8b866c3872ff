//! Bounding boxes, each four numbers along a last axis.

use arrax_base::{
    Shape, Tuple,
    kernel::{Detection, Kernel},
};

use super::{Frame, joined};
use crate::{
    Array, DType, Result,
    array::Meta,
    autodiff::{Batch, Pullback, Tangents},
    dispatch::{Outputs, Primitive},
    ensure, op,
    ops::{
        create::positions,
        elementwise::{Rule, map},
        sort::Ranking,
    },
    table::keywords,
};

keywords! {
    /// What the four numbers of a box are.
    pub enum BoxFormat {
        /// The least `x` and `y`, and then the greatest.
        Corner = "corner",
        /// The `x` and `y` of the centre, and then the width and the height.
        Center = "center",
    }
}

impl BoxFormat {
    /// Boxes of this format in another.
    pub(super) fn convert(self, boxes: &Array, to: Self) -> Result<Array> {
        if self == to {
            return Ok(boxes.clone());
        }
        let (pair, dtype) = (halves(boxes), boxes.dtype());
        let half = |is_second: bool| {
            map([&pair[0], &pair[1]], dtype, |[a, b]| match (to, is_second) {
                (Self::Corner, false) => a - b * 0.5,
                (Self::Corner, true) => a + b * 0.5,
                (Self::Center, false) => (a + b) * 0.5,
                (Self::Center, true) => b - a,
            })
        };
        crate::concatenate([half(false)?, half(true)?], -1)
    }
}

/// The first two numbers of each box, and the last two.
pub(super) fn halves(boxes: &Array) -> [Array; 2] {
    [0, 2].map(|start| boxes.narrow(boxes.ndim() - 1, start, 2))
}

/// The intersection over the union of boxes that broadcast together, given by their corners.
pub(super) fn overlaps(a: &Array, b: &Array) -> Result<Array> {
    let fields: [_; 8] = std::array::from_fn(|at| {
        let boxes = [a, b][at / 4];
        boxes.select(boxes.ndim() - 1, at % 4)
    });
    map(fields.each_ref(), a.dtype(), |fields| {
        let (a, b) = fields.split_at(4);
        let shared = |axis: usize| (a[axis + 2].min(b[axis + 2]) - a[axis].max(b[axis])).max(0);
        let intersection = shared(0) * shared(1);
        let union = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - intersection;
        let is_void = union.le(0);
        (intersection / union.unless(is_void, 1)).unless(is_void, 0)
    })
}

/// The intersection over the union of each box of `lhs` with each box of `rhs`.
///
/// The result has the leading axes of `lhs`, and then those of `rhs`.
#[op]
pub fn box_iou(
    lhs: &Array,
    rhs: &Array,
    #[option(BoxFormat::Corner)] format: BoxFormat,
) -> Result<Array> {
    let dtype = Rule::FLOAT.resolve(&[lhs.into(), rhs.into()])?;
    let corners = |boxes: &Array| {
        ensure!(
            boxes.shape().last() == Some(&4),
            Value,
            "shape {} does not end in boxes of 4",
            Tuple(boxes.shape())
        );
        format.convert(&boxes.cast(dtype.computed())?, BoxFormat::Corner)
    };
    let (a, b) = (corners(lhs)?, corners(rhs)?);
    arrax_base::layout::check_rank(a.ndim() + b.ndim() - 1)?;
    let a = (1..b.ndim()).fold(a, |a, _| a.insert_axis(a.ndim() - 1));
    Ok(overlaps(&a, &b)?.cast(dtype)?.into_scalar())
}

/// Non-maximum suppression: the rows that survive, by falling score, and then rows of -1.
///
/// The last two axes of `data` list detections, each with a score at `score_index`, a box from
/// `coord_start` on and, unless `id_index` is negative, a class there. The candidates are the best
/// `topk`, or all, of those that score above `valid_thresh` and are not of the class
/// `background_id`. A candidate is dropped if its intersection over union with a better survivor
/// exceeds `overlap_thresh`, and they are of one class or `force_suppress` is set.
#[op]
pub fn box_nms(
    data: &Array,
    #[option(0.5)] overlap_thresh: f64,
    #[option(0.0)] valid_thresh: f64,
    #[option(-1_isize)] topk: isize,
    #[option(2_usize)] coord_start: usize,
    #[option(1_usize)] score_index: usize,
    #[option(-1_isize)] id_index: isize,
    #[option(-1_isize)] background_id: isize,
    #[option(false)] force_suppress: bool,
    #[option(BoxFormat::Corner)] in_format: BoxFormat,
    #[option(BoxFormat::Corner)] out_format: BoxFormat,
) -> Result<Array> {
    let (lists, &[count, width]) = data.shape().split_at(data.ndim().saturating_sub(2)) else {
        return Err(crate::error!(
            Value,
            "shape {} does not list detections in rows",
            Tuple(data.shape())
        ));
    };
    ensure!(
        coord_start.saturating_add(4) <= width && score_index < width && id_index < width as isize,
        Value,
        "rows of {width} do not hold a box from {coord_start} on, a score at {score_index} and a class at {id_index}"
    );
    let dtype = Rule::FLOAT.resolve(&[data.into()])?;
    let working = dtype.computed();
    let rows = data.cast(working)?.reshape([lists.iter().product(), count, width])?;
    let id_index = usize::try_from(id_index).ok();
    let field =
        |rows: &Array, index: Option<usize>| rows.detach().select(2, index.unwrap_or(score_index));
    let scores = map([&field(&rows, None), &field(&rows, id_index)], working, |[score, id]| {
        let is_valid = score.gt(valid_thresh);
        let has_background = id_index.is_some() && background_id >= 0;
        if has_background { is_valid & id.ne(background_id) } else { is_valid }
            .select(score, f64::NEG_INFINITY)
    })?;
    let order = ranked(&scores)?;
    let (rows, scores) = (reordered(&rows, &order)?, crate::take_along_axis(&scores, &order, 1)?);
    let classes = map([&field(&rows, id_index), &scores], working, |[id, score]| {
        let class = if force_suppress || id_index.is_none() { id.constant(0) } else { id };
        class.unless(score.eq(f64::NEG_INFINITY), f64::NAN)
    })?;
    let boxes = rows.narrow(2, coord_start, 4);
    let corners = in_format.convert(&boxes.detach(), BoxFormat::Corner)?;
    let is_kept = survivors(&corners, &classes, usize::try_from(topk).ok(), overlap_thresh)?;

    let (before, after) =
        (rows.narrow(2, 0, coord_start), rows.narrow(2, coord_start + 4, width - coord_start - 4));
    let rows = crate::concatenate([before, in_format.convert(&boxes, out_format)?, after], 2)?;
    let rows =
        map([&rows, &is_kept.insert_axis(2)], dtype, |[value, is_kept]| is_kept.select(value, -1))?;
    reordered(&rows, &ranked(&is_kept)?)?.reshape(data.shape())
}

/// For each list of keys, their positions from the greatest down. Equal ones keep their order.
pub(super) fn ranked(keys: &Array) -> Result<Array> {
    Ranking { axis: 1, descending: true, count: keys.shape()[1] }.apply(&[keys])
}

/// From each list of rows, those at the given positions.
pub(super) fn reordered(rows: &Array, order: &Array) -> Result<Array> {
    crate::take_along_axis(rows, &order.insert_axis(2), 1)
}

/// [`Detection::Suppress`] among the first `limit` boxes of each list.
pub(super) fn survivors(
    corners: &Array,
    classes: &Array,
    limit: Option<usize>,
    above: f64,
) -> Result<Array> {
    let ranks = positions(classes.shape()[1], classes.device())?;
    let limit = limit.unwrap_or(ranks.size());
    let classes = map([classes, &ranks], classes.dtype(), |[class, rank]| {
        class.unless(rank.ge(limit), f64::NAN)
    })?;
    Detect(Detection::Suppress { above }).apply(&[corners, &classes])
}

/// A kernel of detection, whose inputs the operator has checked. It gives indices or flags.
pub(super) struct Detect(pub Detection);

impl Primitive for Detect {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        let shape = [inputs[inputs.len() - 1].shape()[0], inputs[0].shape()[1]];
        let dtype =
            if matches!(self.0, Detection::Suppress { .. }) { DType::Bool } else { DType::Int64 };
        Ok([Meta::new(&shape, dtype, inputs[0].device())?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Detection(self.0)
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        Pullback::zero()
    }

    fn pushforward(&self, _: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        Ok([None].into())
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let inputs = match self.0 {
            Detection::RegionArgmax if !batch.is_batched(0) => {
                vec![batch.inputs[0].clone(), joined(batch, 1, 0)?]
            }
            Detection::RegionArgmax => {
                // Each member's regions point to its own images, which follow those of the last.
                let (device, images) = (batch.inputs[0].device(), batch.inputs[0].shape()[0]);
                let (members, fields) =
                    (positions(batch.size, device)?.along(0, 3), positions(5, device)?);
                let regions = map(
                    [&batch.full(1)?, &members, &fields],
                    DType::Int64,
                    |[value, member, field]| field.eq(0).select(value + member * images, value),
                )?;
                vec![joined(batch, 0, 0)?, regions.reshape([regions.size() / 5, 5])?]
            }
            _ => (0..batch.inputs.len())
                .map(|input| joined(batch, input, 0))
                .collect::<Result<_>>()?,
        };
        let shape = Shape::from_slice(self.infer(batch.inputs)?[0].shape());
        let all = self.apply(&inputs.iter().collect::<Vec<_>>())?;
        Ok([Frame { shape, is_interleaved: false }.split(&all, 0, batch.size)?].into())
    }
}
