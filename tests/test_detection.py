"""The options and the errors of the operators for object detection."""

import arrax
import numpy
import pytest
from arrax import np, npx
from harness import check

ANCHORS = [
    [[0, 0, 0.4, 0.4], [0.1, 0, 0.5, 0.4], [0.5, 0.5, 1, 1], [0, 0.6, 0.2, 1], [0.8, 0, 1, 0.2]]
]
NOTHING = [-1.0] * 5
LABELS = [[[1, 0, 0, 0.4, 0.4], NOTHING], [NOTHING, NOTHING]]
# The fourth anchor is the least like the background, and then the fifth.
SCORES = [[[0.0, 0, 3, 1, 2], [0] * 5, [0] * 5]] * 2


@pytest.mark.parametrize(
    ("options", "classes"),
    [
        ({}, [2, 2, 0, 0, 0]),
        ({"overlap_threshold": 0.7}, [2, 0, 0, 0, 0]),
        ({"overlap_threshold": 0}, [2, 0, 0, 0, 0]),
        ({"negative_mining_ratio": 0.9}, [2, 2, -7, 0, -7]),
        ({"negative_mining_ratio": 0.9, "minimum_negative_samples": 2}, [2, 2, -7, 0, 0]),
        ({"negative_mining_ratio": 9, "overlap_threshold": 0.7}, [2, -7, 0, 0, 0]),
    ],
)
def test_targets(options, classes):
    offsets, mask, targets = npx.multibox_target(
        ANCHORS, LABELS, SCORES, ignore_label=-7, **options
    )
    check(targets, [classes, [-7] * 5])
    check(mask, numpy.repeat(targets.asnumpy() > 0, 4, 1))
    check(offsets[0, 4:8], [-2.5 * (classes[1] > 0), 0, 0, 0], atol=1e-12)


def test_two_objects_do_not_take_one_anchor():
    labels = [[[0, 0, 0, 0.39, 0.4], [1, 0, 0, 0.4, 0.4]]]
    check(npx.multibox_target(ANCHORS, labels, SCORES[:1])[2], [[2, 1, 0, 0, 0]])


def test_images_with_no_rows_of_labels_are_ignored():
    check(npx.multibox_target(ANCHORS, np.zeros((2, 0, 5)), SCORES)[2], [NOTHING] * 2)


@pytest.mark.parametrize(
    ("options", "classes", "scores"),
    [
        ({}, [1, 0, 0, -1], [0.9, 0.8, 0.7, -1]),
        ({"force_suppress": True}, [1, -1, 0, -1], [0.9, 0.8, 0.7, -1]),
        ({"nms_topk": 1}, [1, -1, -1, -1], [0.9, 0.8, 0.7, -1]),
        ({"nms_threshold": 0}, [0, 1, 0, -1], [0.8, 0.9, 0.7, -1]),
        ({"threshold": 0.75, "background_id": 2}, [0, 1, -1, -1], [1, 0.8, -1, -1]),
    ],
)
def test_detections(options, classes, scores):
    probabilities = [[[0.1, 0.1, 0.2, 1, 0], [0.8, 0, 0.7, 0, 0], [0.1, 0.9, 0.1, 0, 0]]]
    rows = npx.multibox_detection(probabilities, np.zeros((1, 20)), ANCHORS, **options)
    check(rows[0, :4, :2].T, [classes, scores])


def test_priors_with_steps_offsets_and_clipping():
    options = {"sizes": [0.5], "steps": (0.25, 0.5), "offsets": (0, 1), "clip": True}
    boxes = npx.multibox_prior(np.zeros((1, 1, 1, 2), "float32"), **options)
    check(boxes, [[[0.375, 0, 0.625, 0.25], [0.875, 0, 1, 0.25]]], "float32")


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, [3, 1, 2]),
        ({"force_suppress": True}, [3, 1]),
        ({"topk": 2}, [3, 1]),
        ({"background_id": 2}, [1, 2]),
        ({"valid_thresh": 0.45}, [3, 1]),
    ],
)
def test_suppression(options, kept):
    rows = [[0, 0.3, 0, 0, 2, 2], [0, 0.5, 0, 0, 2, 3], [1, 0.4, 0, 0, 2, 2], [2, 0.6, 5, 5, 7, 8]]
    result = npx.box_nms(rows, id_index=0, **options)
    check(result, [rows[row] for row in kept] + [[-1] * 6] * (4 - len(kept)))


def test_box_formats():
    check(npx.box_nms([[0.0, 1, 2, 3, 2, 4]], in_format="center"), [[0, 1, 1, 1, 3, 5]])
    check(npx.box_nms([[0.0, 1, 1, 1, 3, 5]], out_format="center"), [[0, 1, 2, 3, 2, 4]])
    check(npx.box_iou([1.0, 1, 2, 2], [[2.0, 1, 2, 2], [0, 0, 0, 0]], format="center"), [1 / 3, 0])


def pool_regions(rois, size=1, scale=1.0):
    return npx.roi_pooling(np.arange(8.0).reshape(2, 1, 2, 2), rois, size, scale)


def test_each_member_of_a_batch_has_its_own_regions():
    rois = np.array([[[0.0, 0, 0, 0, 1]], [[1, 0, 0, 1, 0]]])
    check(arrax.vmap(pool_regions)(rois).ravel(), [2, 5])


@pytest.mark.parametrize("transform", [lambda function: function, arrax.jit])
def test_indices_out_of_range(transform):
    for image in (-1, 2, numpy.nan):
        with pytest.raises(IndexError, match="but there are 2"):
            transform(pool_regions)(np.array([[image, 0.0, 0, 1, 1]]))
    targets = transform(lambda labels: npx.multibox_target(ANCHORS, labels, SCORES[:1]))
    for label in (-2, 2):
        with pytest.raises(IndexError, match=f"label {label}.* for 2 classes"):
            targets(np.array([[[label, 0.0, 0, 1, 1]]]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pool_regions([[0.0, 0, 0, 1]]), "rows of five"),
        (lambda: pool_regions([[0, 0, 0, 1, numpy.inf]]), "not finite"),
        (lambda: pool_regions([[0.0] * 5], size=(2, 0)), "`pooled_size`"),
        (lambda: pool_regions([[0.0] * 5], scale=0), "`spatial_scale`"),
        (lambda: npx.multibox_prior(np.ones((1, 1, 0, 2))), "have pixels"),
        (lambda: npx.multibox_prior(np.ones((1, 1, 2, 2)), ratios=()), "`ratios`"),
        (lambda: npx.multibox_prior(np.ones((1, 1, 2, 2)), steps=(1, -1)), "`steps`"),
        (lambda: npx.multibox_target(ANCHORS, LABELS[:1], SCORES), "each of 2 images"),
        (lambda: npx.multibox_target(ANCHORS, LABELS, SCORES, variances=[1]), "must be 4 numbers"),
        (lambda: npx.multibox_detection(SCORES, np.ones((2, 5)), ANCHORS), "with 5 anchors"),
        (lambda: npx.multibox_detection(SCORES, np.ones((2, 20)), ANCHORS[0]), r"\(1, n, 4\)"),
        (lambda: npx.box_nms(np.ones((2, 5))), "rows of 5"),
        (lambda: npx.box_iou(np.ones(3), np.ones(4)), "boxes of 4"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()
