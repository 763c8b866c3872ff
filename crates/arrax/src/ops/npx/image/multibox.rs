//! The anchors of a single-shot detector, its training targets, and the reading of its output.
//!
//! Boxes are corners, as fractions of the image. Nothing here has a gradient.

use arrax_base::{Tuple, kernel::Detection};

use super::boxes::{BoxFormat, Detect, halves, overlaps, ranked, reordered, survivors};
use crate::{
    Array, DType, Result,
    array::Meta,
    dispatch::Primitive,
    ensure, error, op,
    ops::{
        create::positions,
        elementwise::{Rule, map},
        index::check_range,
        npx::softmax,
    },
};

/// An anchor and a label that overlap by no more than this are not paired.
const LEAST_OVERLAP: f64 = 1e-6;

/// Anchor boxes around each pixel of images of shape `(batch, channels, height, width)`.
///
/// A pixel has a box for each of `sizes` with the first of `ratios`, and then one for each further
/// ratio of width to height with the first size. Its centre is its row and column plus `offsets`,
/// times `steps`, which unless they are above 0 spread the pixels over the unit square. `clip`
/// confines the boxes to that square. The result has shape `(1, boxes, 4)`.
#[op]
pub fn multibox_prior(
    data: &Array,
    #[option(vec![1.0])] sizes: Vec<f64>,
    #[option(vec![1.0])] ratios: Vec<f64>,
    #[option(false)] clip: bool,
    #[option(vec![-1.0, -1.0])] steps: Vec<f64>,
    #[option(vec![0.5, 0.5])] offsets: Vec<f64>,
) -> Result<Array> {
    let &[_, _, height @ (1..), width @ (1..)] = data.shape() else {
        return Err(error!(
            Value,
            "expected images of four axes that have pixels, not shape {}",
            Tuple(data.shape())
        ));
    };
    for (name, values) in [("sizes", &sizes), ("ratios", &ratios)] {
        let is_sound = !values.is_empty() && values.iter().all(|&value| value > 0.0);
        ensure!(is_sound, Value, "`{name}` must list numbers above 0, not {}", Tuple(values));
    }
    let ([down, across], [row_offset, column_offset]) =
        (numbers("steps", &steps)?, numbers("offsets", &offsets)?);
    ensure!(
        down * across >= 0.0,
        Value,
        "`steps` must both be given or neither, not {}",
        Tuple(&steps)
    );
    let (down, across) = if down > 0.0 && across > 0.0 {
        (down, across)
    } else {
        (1.0 / height as f64, 1.0 / width as f64)
    };

    let shapes = sizes
        .iter()
        .map(|size| (size, &ratios[0]))
        .chain(ratios[1..].iter().map(|ratio| (&sizes[0], ratio)));
    let reaches: Vec<_> = shapes
        .flat_map(|(size, ratio)| {
            let (x, y) = (
                size * ratio.sqrt() * height as f64 / width as f64 / 2.0,
                size / ratio.sqrt() / 2.0,
            );
            [-x, -y, x, y]
        })
        .collect();
    let (dtype, device) = (Rule::FLOAT.resolve(&[data.into()])?, data.device());
    let reaches = Array::from_slice(&reaches, &[reaches.len() / 4, 4])?.to_device(device)?;
    let (rows, columns) =
        (positions(height, device)?.along(0, 4), positions(width, device)?.along(1, 4));
    let boxes = map(
        [&rows, &columns, &positions(4, device)?, &reaches],
        dtype,
        |[row, column, field, reach]| {
            let x = (column.cast(DType::Float64) + column_offset) * across;
            let y = (row.cast(DType::Float64) + row_offset) * down;
            let corner = (field & 1).eq(0).select(x, y) + reach;
            if clip { corner.max(0).min(1) } else { corner }
        },
    )?;
    boxes.reshape([1, boxes.size() / 4, 4])
}

/// What a detector should predict: the offsets of boxes, a mask for those, and classes.
///
/// `anchor` has shape `(1, anchors, 4)` and `cls_pred` has shape `(batch, classes, anchors)`, with
/// the background as class 0. `label` has a row for each object of each image: its class, counted
/// without the background, and its box. The first class of -1 ends an image's rows, and any other
/// that `cls_pred` lacks is an error.
///
/// Objects and anchors are paired greedily by overlap, and each anchor that is left takes the
/// object that it overlaps most, if that is by more than an `overlap_threshold` above 0. Such an
/// anchor gets its object's class plus 1, ones in the mask, and offsets of its centre and of the
/// logarithms of its sides, divided by `variances`. The others get class 0. If
/// `negative_mining_ratio` is above 0, only that many for each anchor with an object do, or
/// `minimum_negative_samples`: those least predicted as background, among the ones whose overlaps
/// are below `negative_mining_thresh`. The rest, and all in an image without objects, get
/// `ignore_label`. The shapes are `(batch, 4 * anchors)`, twice, and `(batch, anchors)`.
#[op]
pub fn multibox_target(
    anchor: &Array,
    label: &Array,
    cls_pred: &Array,
    #[option(0.5)] overlap_threshold: f64,
    #[option(-1.0)] ignore_label: f64,
    #[option(-1.0)] negative_mining_ratio: f64,
    #[option(0.5)] negative_mining_thresh: f64,
    #[option(0_usize)] minimum_negative_samples: usize,
    #[option(vec![0.1, 0.1, 0.2, 0.2])] variances: Vec<f64>,
) -> Result<(Array, Array, Array)> {
    let [batch, classes, anchors] = predicted_shape(cls_pred, anchor)?;
    ensure!(
        matches!(label.shape(), &[images, _, (5..)] if images == batch),
        Value,
        "labels of shape {} are not rows of a class and a box for each of {batch} images",
        Tuple(label.shape())
    );
    let dtype = Rule::FLOAT.resolve(&[anchor.into(), label.into(), cls_pred.into()])?;
    let working = dtype.computed();
    let (anchor, mut label) = (anchor.detach().cast(working)?, label.detach().cast(working)?);
    if label.shape()[1] == 0 {
        label = Array::uninit(Meta::new(&[batch, 1, 5], working, label.device())?)?;
        label.fill(-1)?;
    }
    let is_object = crate::equal(crate::equal(label.select(2, 0), -1)?.cumsum(1)?, 0)?;
    let stated = map([&label.select(2, 0), &is_object], working, |[class, is_object]| {
        is_object.select(class, 0)
    })?;
    check_range(&stated, 0, classes - 1, move |stray| {
        error!(
            Index,
            "label {stray} is out of range for {} classes besides the background",
            classes - 1
        )
    })?;

    let scores = overlaps(&anchor.insert_axis(2), &label.narrow(2, 1, 4).insert_axis(1))?;
    let scores = map([&scores, &is_object.insert_axis(1)], working, |[score, is_object]| {
        is_object.select(score, -1)
    })?;
    let best = scores.max(2)?;
    let paired = Detect(Detection::Pair { above: LEAST_OVERLAP }).apply(&[&scores])?;
    let chosen =
        map([&paired, &scores.argmax(2)?, &best], DType::Int64, |[paired, nearest, best]| {
            let threshold = if overlap_threshold > 0.0 { overlap_threshold } else { f64::INFINITY };
            paired.unless(paired.lt(0) & best.gt(threshold), nearest)
        })?;
    let is_positive = crate::greater_equal(&chosen, 0)?;
    let mut is_negative = map(
        [&is_positive, &is_object.narrow(1, 0, 1)],
        DType::Bool,
        |[is_positive, has_objects]| !is_positive & has_objects,
    )?;
    if negative_mining_ratio > 0.0 {
        ensure!(
            negative_mining_thresh > 0.0,
            Value,
            "`negative_mining_thresh` must be above 0, not {negative_mining_thresh}"
        );
        let background = softmax(&cls_pred.detach().cast(working)?, 1)?.select(1, 0);
        let hardness =
            map([&background, &is_negative, &best], working, |[background, is_negative, best]| {
                (is_negative & best.lt(negative_mining_thresh))
                    .select(-background, f64::NEG_INFINITY)
            })?;
        let (ranks, positives) =
            (ranked(&hardness)?.argsort(1)?, is_positive.sum(1)?.insert_axis(1));
        is_negative =
            map([&hardness, &ranks, &positives], DType::Bool, |[hardness, rank, positives]| {
                let wanted = (positives.cast(working) * negative_mining_ratio)
                    .floor()
                    .max(minimum_negative_samples);
                hardness.ne(f64::NEG_INFINITY) & rank.cast(working).lt(wanted)
            })?;
    }

    let objects = reordered(&label, &chosen)?;
    let targets = map(
        [&objects.select(2, 0), &is_positive, &is_negative],
        dtype,
        |[class, is_positive, is_negative]| {
            is_positive.select(class + 1, is_negative.select(class.constant(0), ignore_label))
        },
    )?;
    let [centres, sides] = halves(&BoxFormat::Corner.convert(&anchor, BoxFormat::Center)?);
    let [own_centres, own_sides] =
        halves(&BoxFormat::Corner.convert(&objects.narrow(2, 1, 4), BoxFormat::Center)?);
    let shifts = map([&own_centres, &centres, &sides], working, |[own, centre, side]| {
        (own - centre) / side
    })?;
    let growths = map([&own_sides, &sides], working, |[own, side]| (own / side).log())?;
    let offsets = (crate::concatenate([shifts, growths], 2)? / scales(&variances, &anchor)?)?;
    let mask = is_positive.insert_axis(2).expand(offsets.shape())?;
    let offsets = map([&offsets, &mask], dtype, |[offset, mask]| mask.select(offset, 0))?;
    Ok((
        offsets.reshape([batch, 4 * anchors])?,
        mask.cast(dtype)?.reshape([batch, 4 * anchors])?,
        targets,
    ))
}

/// A detector's output as rows of a class, its probability and a box: shape `(batch, anchors, 6)`.
///
/// `cls_prob` has shape `(batch, classes, anchors)`, and `loc_pred` has the offsets that
/// [`multibox_target`] asks for. Each anchor takes its likeliest class, counted without
/// `background_id`, and `clip` confines its box to the unit square. Anchors whose probability is
/// below `threshold` come last, as rows of -1.
///
/// If `nms_threshold` is above 0 and at most 1, the others are ordered by probability. Those after
/// the first `nms_topk`, if that is above 0, get class -1. So do those that overlap an earlier
/// survivor by `nms_threshold` or more, if the two are of one class or `force_suppress` is set.
#[op]
pub fn multibox_detection(
    cls_prob: &Array,
    loc_pred: &Array,
    anchor: &Array,
    #[option(true)] clip: bool,
    #[option(0.01)] threshold: f64,
    #[option(0_usize)] background_id: usize,
    #[option(0.5)] nms_threshold: f64,
    #[option(false)] force_suppress: bool,
    #[option(vec![0.1, 0.1, 0.2, 0.2])] variances: Vec<f64>,
    #[option(-1_isize)] nms_topk: isize,
) -> Result<Array> {
    let [batch, classes, anchors] = predicted_shape(cls_prob, anchor)?;
    ensure!(
        loc_pred.shape() == [batch, 4 * anchors],
        Value,
        "offsets of shape {} do not match {batch} images with {anchors} anchors",
        Tuple(loc_pred.shape())
    );
    ensure!(
        background_id < classes,
        Index,
        "`background_id` {background_id} is out of range for {classes} classes"
    );
    let dtype = Rule::FLOAT.resolve(&[cls_prob.into(), loc_pred.into(), anchor.into()])?;
    let working = dtype.computed();
    let anchor = anchor.detach().cast(working)?;
    let offsets = (loc_pred.detach().cast(working)?.reshape([batch, anchors, 4])?
        * scales(&variances, &anchor)?)?;
    let [shifts, growths] = halves(&offsets);
    let [centres, sides] = halves(&BoxFormat::Corner.convert(&anchor, BoxFormat::Center)?);
    let corner = |reach: f64| {
        map([&shifts, &growths, &centres, &sides], working, |[shift, growth, centre, side]| {
            let corner = shift * side + centre + growth.exp() * side * reach;
            if clip { corner.max(0).min(1) } else { corner }
        })
    };

    let all = cls_prob.detach().cast(working)?;
    let after = all.narrow(1, background_id + 1, classes - background_id - 1);
    let objects = crate::concatenate([all.narrow(1, 0, background_id), after], 1)?;
    let (ids, scores) = (objects.argmax(1)?.cast(working)?, objects.max(1)?);
    let rows = crate::concatenate(
        [ids.insert_axis(2), scores.insert_axis(2), corner(-0.5)?, corner(0.5)?],
        2,
    )?;
    let rows = map([&rows, &scores.insert_axis(2)], working, |[value, score]| {
        score.ge(threshold).select(value, -1)
    })?;
    let suppresses = nms_threshold > 0.0 && nms_threshold <= 1.0;
    let keys = map([&scores], working, |[score]| {
        score
            .ge(threshold)
            .select(if suppresses { score } else { score.constant(0) }, f64::NEG_INFINITY)
    })?;
    let rows = reordered(&rows, &ranked(&keys)?)?;
    if !suppresses {
        return rows.cast(dtype);
    }
    let rivals = map([&rows.select(2, 0)], working, |[id]| {
        if force_suppress { id.constant(0) } else { id }.unless(id.lt(0), f64::NAN)
    })?;
    let limit = (nms_topk > 0).then_some(nms_topk as usize);
    let is_kept = survivors(&rows.narrow(2, 2, 4), &rivals, limit, nms_threshold.next_down())?;
    map(
        [&rows, &is_kept.insert_axis(2), &positions(6, rows.device())?],
        dtype,
        |[value, is_kept, field]| value.unless(field.eq(0) & !is_kept, -1),
    )
}

/// The images, the classes and the anchors that there are predictions for.
fn predicted_shape(predictions: &Array, anchor: &Array) -> Result<[usize; 3]> {
    match (predictions.shape(), anchor.shape()) {
        (&[batch, classes @ (2..), anchors], &[1, count, 4]) if count == anchors => {
            Ok([batch, classes, anchors])
        }
        (predictions, anchor) => Err(error!(
            Value,
            "expected predictions of shape (batch, 2 or more classes, n) and anchors of shape (1, n, 4), not {} and {}",
            Tuple(predictions),
            Tuple(anchor)
        )),
    }
}

fn numbers<const N: usize>(name: &str, given: &[f64]) -> Result<[f64; N]> {
    given
        .try_into()
        .map_err(|_| error!(Value, "`{name}` must be {N} numbers, not {}", Tuple(given)))
}

/// The variances as an array in the dtype of `model`, and on its device.
fn scales(variances: &[f64], model: &Array) -> Result<Array> {
    Array::from_slice(&numbers::<4>("variances", variances)?, &[4])?
        .cast(model.dtype())?
        .to_device(model.device())
}
