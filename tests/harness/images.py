"""Convolution, pooling and detection, by their definitions, in NumPy and in float64."""

import math

import numpy


def each_axis(value, x):
    if x.ndim < 3:
        raise ValueError("not images")
    return numpy.broadcast_to(value, x.ndim - 2).tolist()


def taps(kernel, stride, dilate, places):
    """Each tap's index, and the index of the padded positions that it meets."""
    for tap in numpy.ndindex(*kernel):
        axes = zip(tap, stride, dilate, places, strict=True)
        yield (..., *tap), (..., *[slice(t * d, t * d + n * s, s) for t, s, d, n in axes])


def grouped(x, axis, groups):
    shape = (*x.shape[:axis], groups, x.shape[axis] // groups, *x.shape[axis + 1 :])
    return x.astype("float64").reshape(shape)


def biased(y, bias, dtype):
    y = y.reshape(len(y), y.shape[1] * y.shape[2], *y.shape[3:])
    return (y if bias is None else (y.T + bias[:, None]).T).astype(dtype)


def convolution(x, weight, bias=None, stride=1, dilate=1, pad=0, num_group=1):
    stride, dilate, pad = (each_axis(value, x) for value in (stride, dilate, pad))
    padded = grouped(numpy.pad(x, [(p, p) for p in (0, 0, *pad)]), 1, num_group)
    axes = zip(padded.shape[3:], weight.shape[2:], stride, dilate, strict=True)
    places = [(n - (k - 1) * d - 1) // s + 1 for n, k, s, d in axes]
    filters = grouped(weight, 0, num_group)
    y = sum(
        numpy.einsum("ngc...,grc->ngr...", padded[met], filters[tap], optimize=True)
        for tap, met in taps(weight.shape[2:], stride, dilate, places)
    )
    return biased(y, bias, x.dtype)


def deconvolution(x, weight, bias=None, stride=1, dilate=1, pad=0, adj=0, num_group=1):
    stride, dilate, pad, adj = (each_axis(value, x) for value in (stride, dilate, pad, adj))
    axes = zip(x.shape[2:], weight.shape[2:], stride, dilate, adj, strict=True)
    full = [(n - 1) * s + (k - 1) * d + 1 + a for n, k, s, d, a in axes]
    y = numpy.zeros((len(x), num_group, weight.shape[1], *full))
    inputs, filters = grouped(x, 1, num_group), grouped(weight, 0, num_group)
    for tap, met in taps(weight.shape[2:], stride, dilate, x.shape[2:]):
        y[met] += numpy.einsum("ngr...,grc->ngc...", inputs, filters[tap], optimize=True)
    return biased(y[..., *[slice(p, n - p) for p, n in zip(pad, full, strict=True)]], bias, x.dtype)


def filter_gradient(x, grad, kernel, stride=1, dilate=1, pad=0, num_group=1):
    stride, dilate, pad = (each_axis(value, x) for value in (stride, dilate, pad))
    padded = grouped(numpy.pad(x, [(p, p) for p in (0, 0, *pad)]), 1, num_group)
    responses = grouped(grad, 1, num_group).reshape(len(x), num_group, -1, grad[0, 0].size)
    result = numpy.empty((num_group, responses.shape[2], padded.shape[2], *kernel))
    for tap, met in taps(kernel, stride, dilate, grad.shape[2:]):
        result[tap] = (responses @ padded[met].reshape(*padded.shape[:3], -1).mT).sum(0)
    return result.reshape(-1, *result.shape[2:]).astype(x.dtype)


def pooling(
    x,
    kernel,
    pool_type="max",
    stride=1,
    pad=0,
    pooling_convention="valid",
    p_value=1,
    count_include_pad=True,
):
    kernel, stride, pad = (each_axis(value, x) for value in (kernel, stride, pad))
    axes = list(zip(x.shape[2:], kernel, stride, pad, strict=True))
    count = {
        "valid": lambda n, k, s, p: (n + 2 * p - k) // s + 1,
        "full": lambda n, k, s, p: math.ceil((n + 2 * p - k) / s) + 1,
        "same": lambda n, k, s, p: math.ceil(n / s),
    }[pooling_convention]
    y = numpy.empty((*x.shape[:2], *[count(*axis) for axis in axes]))
    for place in numpy.ndindex(y.shape[2:]):
        pairs = zip(place, axes, strict=True)
        bounds = [(i * s - p, min(i * s - p + k, n + p)) for i, (n, k, s, p) in pairs]
        window = x[..., *[slice(max(start, 0), max(end, 0)) for start, end in bounds]]
        window = window.reshape(*x.shape[:2], math.prod(window.shape[2:])).astype("float64")
        size = math.prod(end - start for start, end in bounds)
        if pool_type == "max":
            y[..., *place] = window.max(2, initial=-numpy.inf)
        elif pool_type == "avg":
            y[..., *place] = window.sum(2) / max(size if count_include_pad else window.shape[2], 1)
        else:
            total = (window**p_value).sum(2)
            y[..., *place] = numpy.sign(total) * abs(total) ** (1 / p_value)
    return y.astype(x.dtype)


def roi_pooling(x, rois, pooled_size, spatial_scale):
    y = numpy.zeros((len(rois), x.shape[1], *pooled_size), x.dtype)
    for region, (image, *box) in enumerate(rois):
        left, top, right, bottom = (math.floor(side * spatial_scale + 0.5) for side in box)
        for place in numpy.ndindex(pooled_size):
            window = []
            for i, bins, first, last in zip(
                place, pooled_size, (top, left), (bottom, right), strict=True
            ):
                size = max(last - first + 1, 1) / bins
                ends = math.floor(i * size), math.ceil((i + 1) * size)
                window.append(slice(*[max(first + end, 0) for end in ends]))
            values = x[int(image), :, *window]
            if values.size:
                y[region, :, *place] = values.max((1, 2))
    return y


def box_iou(a, b):
    a, b = a[..., None, :].astype("float64"), b.astype("float64")
    shared = numpy.minimum(a[..., 2:], b[..., 2:]) - numpy.maximum(a[..., :2], b[..., :2])
    intersection = shared.clip(0).prod(-1)
    areas = [(boxes[..., 2:] - boxes[..., :2]).prod(-1) for boxes in (a, b)]
    return intersection / (sum(areas) - intersection)


def survivors(boxes, classes, threshold):
    kept = []
    for i, box in enumerate(boxes):
        rivals = [j for j in kept if classes[j] == classes[i]]
        if not (box_iou(box, boxes[rivals]) > threshold).any():
            kept.append(i)
    return kept


def box_nms(lists, overlap_thresh):
    result = numpy.full_like(lists, -1)
    for rows, out in zip(lists, result, strict=True):
        rows = rows[numpy.argsort(-rows[:, 1], kind="stable")]
        kept = survivors(rows[:, 2:], numpy.zeros(len(rows)), overlap_thresh)
        out[: len(kept)] = rows[kept]
    return result


def multibox_prior(x, sizes, ratios):
    _, _, height, width = x.shape
    shapes = [(size, ratios[0]) for size in sizes] + [(sizes[0], ratio) for ratio in ratios[1:]]
    boxes = []
    for row, column in numpy.ndindex(height, width):
        centre = numpy.array([(column + 0.5) / width, (row + 0.5) / height])
        for size, ratio in shapes:
            sides = size * numpy.array([ratio**0.5 * height / width, ratio**-0.5])
            boxes.append([*centre - sides / 2, *centre + sides / 2])
    return numpy.array([boxes], x.dtype)


def centred(boxes):
    boxes = boxes.astype("float64")
    return (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]


def multibox_target(anchors, labels):
    (anchors,) = anchors
    offsets, masks = numpy.zeros((2, len(labels), len(anchors), 4))
    classes = numpy.zeros((len(labels), len(anchors)))
    for image, objects in enumerate(labels):
        scores = box_iou(anchors, objects[:, 1:])
        chosen = {i: row.argmax() for i, row in enumerate(scores) if row.max() > 0.5}
        while scores.max() > 1e-6:
            i, j = numpy.unravel_index(scores.argmax(), scores.shape)
            chosen[i], scores[i], scores[:, j] = j, 0, 0
        for i, j in chosen.items():
            (centre, sides), (own, own_sides) = centred(anchors[i]), centred(objects[j, 1:])
            offsets[image, i] = *(own - centre) / sides / 0.1, *numpy.log(own_sides / sides) / 0.2
            masks[image, i], classes[image, i] = 1, objects[j, 0] + 1
    flat = (len(labels), anchors.size)
    return tuple(
        x.astype(labels.dtype) for x in (offsets.reshape(flat), masks.reshape(flat), classes)
    )


def multibox_detection(probabilities, offsets, anchors, threshold):
    centres, sides = centred(anchors[0])
    result = numpy.full((len(offsets), len(centres), 6), -1.0)
    for out, classes, own in zip(result, probabilities[:, 1:], offsets, strict=True):
        own = own.reshape(-1, 4).astype("float64")
        centre, reach = centres + 0.1 * own[:, :2] * sides, numpy.exp(0.2 * own[:, 2:]) * sides / 2
        boxes = numpy.hstack([centre - reach, centre + reach]).clip(0, 1)
        rows = numpy.column_stack([classes.argmax(0), classes.max(0), boxes])
        rows = rows[numpy.argsort(-rows[:, 1], kind="stable")]
        rows = rows[rows[:, 1] >= threshold]
        kept = survivors(rows[:, 2:], rows[:, 0], 0.5)
        out[: len(rows), 1:] = rows[:, 1:]
        out[kept, 0] = rows[kept, 0]
    return result.astype(offsets.dtype)
