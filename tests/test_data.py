"""Data sets, samplers, transforms and the loader in one process."""

import copy
import pickle

import numpy
import pytest
from arrax import np
from arrax.gluon import data, nn
from arrax.gluon.data import ArrayDataset, DataLoader, SimpleDataset, batchify
from arrax.gluon.data.vision import transforms
from harness import check, leaves

IMAGES = numpy.random.default_rng(0).integers(0, 256, (10, 9, 12, 3), "uint8")
LABELS = numpy.arange(10, dtype="int32")


def listed(loader):
    return [batch.tolist() for batch in loader]


def assert_same_batches(first, second):
    first, second = list(first), list(second)
    assert [type(batch) for batch in first] == [type(batch) for batch in second]
    for a, b in zip(leaves(first), leaves(second), strict=True):
        assert isinstance(a, np.ndarray)
        check(a, b, b.dtype)


def test_parts_of_a_data_set():
    numbers = SimpleDataset(range(10))
    assert [list(numbers.shard(4, i)) for i in range(4)] == [[0, 1, 2], [3, 4, 5], [6, 7], [8, 9]]
    assert [len(numbers.take(count)) for count in (0, 3, 99, None)] == [0, 3, 10, 10]
    assert list(numbers.filter(lambda n: n % 4 == 1)) == [1, 5, 9]
    assert list(numbers.sample(data.SequentialSampler(2, 5))) == [5, 6]
    shuffled = numbers.sample(data.RandomSampler(10))
    assert list(shuffled) == list(shuffled)
    assert sorted(shuffled) == list(range(10))


def test_transforms_get_the_fields():
    pairs, calls = ArrayDataset([1, 2], "ab"), []
    assert list(pairs.transform(lambda n, word: word * n)) == ["a", "bb"]
    assert list(pairs.transform_first(str)) == [("1", "a"), ("2", "b")]
    assert list(ArrayDataset([1, 2]).transform_first(str)) == ["1", "2"]
    eager = pairs.transform_first(calls.append, lazy=False)
    assert (len(list(eager)), calls) == (2, [1, 2])


@pytest.mark.parametrize(
    ("last_batch", "epochs"),
    [
        ("keep", [[[0, 1, 2], [3, 4]], [[0, 1, 2], [3, 4]]]),
        ("discard", [[[0, 1, 2]], [[0, 1, 2]]]),
        ("rollover", [[[0, 1, 2]], [[3, 4, 0], [1, 2, 3]], [[4, 0, 1], [2, 3, 4]], [[0, 1, 2]]]),
    ],
)
def test_the_last_batch(last_batch, epochs):
    loader = DataLoader(np.arange(5), 3, last_batch=last_batch)
    for expected in epochs:
        assert (len(loader), listed(loader)) == (len(expected), expected)


def test_shuffling_follows_the_seed_and_the_saved_state():
    loader = DataLoader(ArrayDataset(np.arange(50)), 50, shuffle=True)
    np.random.seed(1)
    first, state, second = listed(loader), np.random.get_state(), listed(loader)
    assert first != second
    assert sorted(first[0]) == list(range(50))
    np.random.set_state(state)
    assert listed(loader) == second
    np.random.seed(1)
    assert listed(loader) == first


def test_samples_of_every_kind_are_stacked():
    samples = [(np.ones(2, "int8"), 1, 0.5, [1, 2], "a", {"k": numpy.float32(1)})] * 3
    [(array, integer, real, numbers, words, mapping)] = DataLoader(samples, 3)
    check(array, numpy.ones((3, 2)), "int8")
    check(integer, [1] * 3, "int64")
    check(real, [0.5] * 3)
    check(numbers, [[1, 2]] * 3, "int64")
    check(mapping["k"], [1] * 3, "float32")
    assert words == ["a"] * 3
    assert list(DataLoader([], 3)) == []


def test_padding_and_grouping():
    group = batchify.Group(batchify.Pad(-1, round_to=2), batchify.Stack(), batchify.AsList())
    [(padded, labels, rest)] = DataLoader([([], 0, None), ([1, 2, 3], 1, ())], 2, batchify_fn=group)
    check(padded, [[-1] * 4, [1, 2, 3, -1]], "int64")
    assert (labels.tolist(), rest) == ([0, 1], [None, ()])


FIXED = [
    transforms.ToTensor(),
    transforms.Cast("float16"),
    transforms.CenterCrop((5, 20)),
    transforms.CropResize(1, 2, 5, 4, (7, 3)),
    transforms.Resize(5, keep_ratio=True, interpolation=3),
    transforms.Compose([transforms.Resize(20), transforms.ToTensor(), transforms.Rotate(20)]),
    transforms.Compose([transforms.ToTensor(), transforms.Normalize((0.1, 0.2, 0.3), 0.7)]),
]


@pytest.mark.parametrize("convert", [np.array, numpy.array])
@pytest.mark.parametrize("transform", FIXED, ids=lambda step: type(step).__name__)
def test_whole_batches_equal_stacked_samples(transform, convert, monkeypatch):
    samples = ArrayDataset(convert(IMAGES), convert(LABELS)).shard(2, 1).transform_first(transform)
    expected = list(DataLoader(list(samples), 3))
    monkeypatch.setattr(ArrayDataset, "__getitem__", None)
    assert_same_batches(DataLoader(samples, 3), expected)


def test_overrides_and_functions_see_single_samples():
    class Doubled(ArrayDataset):
        def __getitem__(self, idx):
            return super().__getitem__(idx)[::-1]

    class Brightest(transforms.ToTensor):
        def forward(self, x):
            return super().forward(x).max()

    class First(transforms.Compose):
        def __call__(self, x):
            return x[0]

    plain = ArrayDataset(np.array(IMAGES), np.array(LABELS))
    for samples in [
        Doubled(np.array(IMAGES), np.array(LABELS)).take(7),
        plain.transform_first(Brightest()),
        plain.transform_first(First()),
        plain.transform_first(transforms.Compose([transforms.ToTensor(), lambda x: x[0]])),
    ]:
        assert_same_batches(DataLoader(samples, 4), DataLoader(list(samples), 4))


def test_transforms_are_blocks():
    for steps in [FIXED[4::2], RANDOM[:2], RANDOM[9:11]]:
        chain, results = nn.HybridSequential(), []
        chain.add(*copy.deepcopy(steps))
        for _ in range(2):
            np.random.seed(0)
            results.append([chain(np.array(IMAGES)).asnumpy() for _ in range(4)])
            chain.hybridize()
        check(results[1], results[0], results[0][0].dtype, atol=1e-5)
    assert repr(FIXED[-1][1:][0]) == "Normalize((0.1, 0.2, 0.3), 0.7)"


def test_hooks_see_single_samples():
    hooked, shapes = transforms.ToTensor(), []
    hooked.register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape))
    list(DataLoader(ArrayDataset(IMAGES).transform_first(transforms.Compose([hooked])), 4))
    assert shapes == [(9, 12, 3)] * 10


def test_a_batch_of_matrices_does_not_pass_for_an_image():
    samples = ArrayDataset(np.array(IMAGES[..., 0])).transform_first(transforms.ToTensor())
    with pytest.raises(ValueError, match=r"\(9, 12\)"):
        next(iter(DataLoader(samples, 4)))


def test_writing_to_a_batch_leaves_the_data_alone():
    values = np.zeros((4, 2))
    for batch in DataLoader(ArrayDataset(values), 4):
        batch += 1
    assert not values.any()


RANDOM = [
    transforms.RandomResizedCrop(6),
    transforms.RandomFlipLeftRight(),
    transforms.RandomFlipTopBottom(),
    transforms.RandomBrightness(0.5),
    transforms.RandomContrast(0.5),
    transforms.RandomSaturation(0.5),
    transforms.RandomHue(0.5),
    transforms.RandomColorJitter(hue=0.3),
    transforms.RandomLighting(0.5),
    transforms.Resize(5, interpolation=10),
    transforms.RandomApply([transforms.RandomFlipLeftRight(1)], 0.5),
    transforms.Compose([transforms.ToTensor(), transforms.RandomRotation((-40, 40))]),
]


@pytest.mark.parametrize("transform", RANDOM, ids=lambda step: type(step).__name__)
def test_random_transforms_differ_from_sample_to_sample(transform):
    copies = ArrayDataset(np.array(IMAGES[[0] * 16]))
    np.random.seed(0)
    [batch] = DataLoader(copies.transform_first(pickle.loads(pickle.dumps(transform))), 16)
    assert len({sample.tobytes() for sample in batch}) > 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ArrayDataset([1], [1, 2]), r"\[1, 2\]"),
        (lambda: SimpleDataset([1]).shard(2, 2), "no shard 2"),
        (lambda: DataLoader([1]), "batch_size"),
        (lambda: DataLoader([1], 0), "at least 1"),
        (lambda: DataLoader([1], 1, last_batch="pad"), "pad"),
        (lambda: DataLoader([1], 1, shuffle=True, sampler=[0]), "shuffle"),
        (lambda: DataLoader([1], 1, batch_sampler=[[0]]), "batch_sampler"),
        (lambda: DataLoader([1], 1, num_workers=-1), "num_workers"),
        (lambda: DataLoader([1], 1, timeout=0), "timeout"),
        (lambda: list(DataLoader([(1, 2), (1,)], 2)), "2 fields, not 1"),
        (lambda: list(DataLoader([np.ones(2), np.ones(3)], 2)), r"\(2,\) and \(3,\)"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
