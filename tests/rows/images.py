"""Convolution, pooling and detection."""

from functools import partial

import numpy
from arrax import np, npx
from harness import Input, images

from rows.extensions import extension


def layer(label, *inputs, ulps=8, **options):
    name = label.partition(",")[0]
    ours, reference = (partial(getattr(module, name), **options) for module in (npx, images))
    return extension(label, ours, reference, *inputs, ulps=ulps)


def channels_last(label, *inputs, **options):
    def reference(*arrays):
        moved = [numpy.moveaxis(x, -1, 1) for x in arrays]
        return numpy.moveaxis(getattr(images, label)(*moved, **options), 1, -1)

    ours = partial(getattr(npx, label), layout="NHWC", **options)
    return extension(f"{label}, channels last", ours, reference, *inputs, ulps=8)


def whole(pool_type, reduce):
    def reference(x):
        _, _, _, _ = x.shape
        return reduce(x.astype("float64"), (2, 3), keepdims=True).astype(x.dtype)

    ours = partial(npx.pooling, pool_type=pool_type, global_pool=True)
    return extension(f"pooling, global {pool_type}", ours, reference, (3, 2, 5, 6), ulps=8)


def boxes(*shape, before=0):
    """Rows that end in a box, after some other numbers, of which the first of one is a class."""

    def prepare(x):
        if x.ndim:
            x[..., -2:] = x[..., -4:-2] / 2 + x[..., -2:] / 4 + 0.25
            x[..., -4:-2] /= 2
            x[..., :before] = x[..., :before].round() if before == 1 else x[..., :before]
        return x

    return Input((*shape, before + 4), 0.05, 1, prepare=prepare)


def corners(x):
    """The last four of five numbers, since the harness would vary an extent of 4."""
    return x[..., 1:]


REGIONS = numpy.array([[0, 0, 0, 9, 7], [1, 3, 2, 8, 30], [1, -9, 4, 2, 4], [0, 5, 5, 1, 1]], "f")
GRID = {"pooled_size": (2, 2), "spatial_scale": 0.5}
SHAPES = {"sizes": (0.5, 0.25), "ratios": (1, 2, 0.5)}

ROWS = [
    layer("convolution", (3, 2, 5, 6), (5, 2, 2, 2), (5,), pad=1),
    layer("convolution, 1-D", (2, 6, 11), (2, 6, 5), stride=2, dilate=2, pad=5),
    layer("convolution, 3-D", (1, 2, 5, 2, 6), (6, 1, 2, 1, 2), stride=(2, 1, 3), num_group=2),
    layer("convolution, no channels or many", (2, 3, 5), (2, 3, 2), (2,)),
    channels_last("convolution", (2, 5, 6, 2), (5, 2, 2, 2), stride=(1, 2)),
    layer("deconvolution", (3, 2, 2, 5), (2, 5, 2, 5), (5,), stride=2, pad=(0, 1), adj=(1, 0)),
    layer("deconvolution, groups", (2, 6, 5), (6, 1, 2), stride=3, dilate=2, num_group=2),
    layer("pooling, halves", (3, 2, 6, 10), kernel=2, stride=2, ulps=0),
    layer("pooling, max", (3, 2, 5, 7), kernel=3, stride=2, pad=1, ulps=0),
    layer(
        "pooling, avg",
        (2, 3, 8),
        kernel=3,
        stride=2,
        pad=1,
        pool_type="avg",
        pooling_convention="full",
    ),
    layer(
        "pooling, 3-D", (1, 2, 2, 5, 5), kernel=2, pad=1, pool_type="avg", count_include_pad=False
    ),
    layer(
        "pooling, sum", (2, 2, 7), kernel=3, stride=2, pool_type="sum", pooling_convention="same"
    ),
    layer("pooling, lp", (2, 2, 5, 6), kernel=2, pool_type="lp", p_value=2),
    channels_last("pooling", (2, 5, 6, 3), kernel=(2, 3), stride=(1, 2)),
    whole("max", numpy.max),
    whole("avg", numpy.mean),
    extension(
        "roi_pooling",
        lambda x: npx.roi_pooling(x, np.array(REGIONS, device=x.device), **GRID),
        lambda x: images.roi_pooling(x, REGIONS, **GRID),
        (2, 3, 5, 6),
    ),
    extension(
        "box_iou",
        lambda a, b: npx.box_iou(corners(a), corners(b)),
        lambda a, b: images.box_iou(corners(a), corners(b)).astype(a.dtype),
        *(boxes(2, 3, before=1), boxes(5, before=1)),
        ulps=8,
    ),
    extension(
        "box_nms",
        partial(npx.box_nms, overlap_thresh=0.3),
        lambda x: images.box_nms(x.reshape(x.shape[0], 9, 6), 0.3),
        boxes(3, 9, before=2),
    ),
    layer("multibox_prior", (3, 1, 2, 5), **SHAPES),
    extension(
        "multibox_target",
        lambda anchors, labels, scores: npx.multibox_target(corners(anchors), labels, scores),
        lambda anchors, labels, scores: images.multibox_target(corners(anchors), labels),
        *(boxes(1, 9, before=1), boxes(3, 2, before=1), (3, 5, 9)),
        ulps=32,
        smooth=False,
    ),
    extension(
        "multibox_detection",
        lambda p, offsets, anchors: npx.multibox_detection(
            p, offsets, corners(anchors), threshold=0.75
        ),
        lambda p, offsets, anchors: images.multibox_detection(p, offsets, corners(anchors), 0.75),
        *(Input((3, 5, 9), 0, 1), (3, 36), boxes(1, 9, before=1)),
        ulps=8,
        smooth=False,
    ),
]
