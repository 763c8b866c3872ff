//! Images and object detection.

use arrax::{Array, Result};

use super::{Call, Operator, forward, several};

const VARIANCES: &str = "variances=(0.1,0.1,0.2,0.2)";
const FACTORS: &str = "min_factor, max_factor";

pub fn rows() -> Vec<Operator> {
    let mut rows = vec![
        forward(
            "_contrib_MultiBoxPrior|_npx_multibox_prior(data; sizes=(1,), ratios=(1,), clip=False, \
             steps=(-1,-1), offsets=(0.5,0.5))",
            "npx.multibox_prior",
        ),
        several(
            &format!(
                "_contrib_MultiBoxTarget|_npx_multibox_target(anchor, label, cls_pred; \
                 overlap_threshold=0.5, ignore_label=-1, negative_mining_ratio=-1, \
                 negative_mining_thresh=0.5, minimum_negative_samples=0, {VARIANCES})"
            ),
            multibox_target,
        )
        .giving(|_| Ok(3)),
        forward(
            &format!(
                "_contrib_MultiBoxDetection|_npx_multibox_detection(cls_prob, loc_pred, anchor; \
                 clip=True, threshold=0.01, background_id=0, nms_threshold=0.5, \
                 force_suppress=False, {VARIANCES}, nms_topk=-1)"
            ),
            "npx.multibox_detection",
        ),
        forward("_contrib_box_iou(lhs, rhs; format=corner)", "npx.box_iou"),
        forward(
            "_contrib_box_nms|_contrib_box_non_maximum_suppression(data; overlap_thresh=0.5, \
             valid_thresh=0, topk=-1, coord_start=2, score_index=1, id_index=-1, background_id=-1, \
             force_suppress=False, in_format=corner, out_format=corner)",
            "npx.box_nms",
        ),
        forward(
            "ROIPooling|_npx_roi_pooling(data, rois; pooled_size, spatial_scale)",
            "npx.roi_pooling",
        ),
    ];
    for (name, parameters) in [
        ("to_tensor", ""),
        ("normalize", "mean=0, std=1"),
        ("resize", "size, keep_ratio=False, interp=1"),
        ("crop", "x, y, width, height"),
        ("flip_left_right", ""),
        ("flip_top_bottom", ""),
        ("random_flip_left_right", ""),
        ("random_flip_top_bottom", ""),
        ("random_brightness", FACTORS),
        ("random_contrast", FACTORS),
        ("random_saturation", FACTORS),
        ("random_hue", FACTORS),
        ("random_color_jitter", "brightness, contrast, saturation, hue"),
        ("adjust_lighting", "alpha"),
        ("random_lighting", "alpha_std=0.05"),
    ] {
        let signature = format!("_image_{name}|_npx__image_{name}(data; {parameters})");
        rows.push(forward(&signature, &format!("image.{name}")));
    }
    rows
}

/// Only negative mining reads the predictions. Without it programs pass ones that have too few
/// classes for their labels, so the labels are then not held to that count.
fn multibox_target(call: &Call<'_>) -> Result<Vec<Array>> {
    /// As many as `float32` labels can tell apart.
    const MOST_CLASSES: usize = 1 << f32::MANTISSA_DIGITS;
    let mut inputs = call.inputs.to_vec();
    if let &[batch, (1..), anchors] = call[2].shape()
        && call.get::<f64>("negative_mining_ratio")? <= 0.0
    {
        let background = call[2].get(arrax::s![.., ..1])?;
        inputs[2] = arrax::broadcast_to(&background, [batch, MOST_CLASSES, anchors])?;
    }
    call.with_inputs(&inputs).forward_into("npx.multibox_target")
}
