"""What each rank checks for `test_mpi.py`. The cases share one job, which is slow to start.

Each compares with one process that trains on the joined batches, which every rank also plays.
"""

import copy
import re
from contextlib import contextmanager

import numpy
from arrax import autograd, gluon, jit, np
from arrax.gluon import _collectives, nn
from arrax.gluon.data import ArrayDataset, DataLoader, ShardedSampler
from mpi4py import MPI
from numpy.testing import assert_allclose, assert_array_equal

WORLD = MPI.COMM_WORLD
RANK, SIZE = WORLD.rank, WORLD.size
CASES = []
case = CASES.append


@contextmanager
def raises(kind, pattern):
    try:
        yield
    except kind as error:
        assert re.search(pattern, str(error)), error
    else:
        raise AssertionError(f"no {kind.__name__}")


def values(parameters):
    return [own.data().astype("complex128").asnumpy() for own in parameters]


def assert_same_on_all_ranks(arrays):
    for own, first in zip(arrays, WORLD.bcast(arrays), strict=True):
        assert_array_equal(own, first)


def train(make, x, optimizer, is_shared, **options):
    """Two epochs of 23 samples, so that shares are uneven. Only rank 0 starts as one process."""
    np.random.seed(RANK if is_shared else 0)
    net = make()
    net.initialize()
    parameters = net.collect_params().values()
    trainer = gluon.Trainer(parameters, optimizer, options, "mpi" if is_shared else None)
    shard = {} if is_shared else {"num_shards": 1, "index": 0}
    loader = DataLoader(ArrayDataset(x), batch_sampler=ShardedSampler(23, 9, True, **shard))
    for _ in range(2):
        for batch in loader:
            with autograd.record():
                loss = np.square(net(batch) - 1)
            loss.backward()
            trainer.step(len(batch))
    return values(parameters)


def assert_as_one_process(make, x, optimizer="sgd", tolerance=1e-6, **options):
    shared = train(make, x, optimizer, True, **options)
    assert_same_on_all_ranks(shared)
    for ours, alone in zip(shared, train(make, x, optimizer, False, **options), strict=True):
        assert_allclose(ours, alone, rtol=tolerance, atol=tolerance)


def chain(*layers, is_hybrid=False):
    net = nn.HybridSequential()
    net.add(*layers)
    net.hybridize(is_hybrid)
    return net


def filled(value, shape=(2,), **options):
    parameter = gluon.Parameter(shape=shape, init=gluon.init.Constant(value), **options)
    parameter.initialize()
    return parameter


def descend(*parameters, by=1):
    with autograd.record():
        total = sum((parameter.data() * by).sum() for parameter in parameters)
    total.backward()


def plain_trainer(*parameters):
    return gluon.Trainer(parameters, "sgd", {"learning_rate": 1}, "mpi")


X = np.random.default_rng(1).normal(size=(23, 5))


@case
def known_shapes():
    def make():
        return chain(nn.Dense(7, "tanh", in_units=5), nn.Dense(2, in_units=7))

    assert_as_one_process(make, X, momentum=0.9, learning_rate=0.1)


@case
def deferred_shapes():
    for is_hybrid in False, True:

        def make(is_hybrid=is_hybrid):
            return chain(nn.Dense(7, "tanh"), nn.LayerNorm(), nn.Dense(2), is_hybrid=is_hybrid)

        assert_as_one_process(make, X, "adam", 1e-5)


@case
def mixed_dtypes_in_many_buckets():
    def make():
        dtypes = "float64", "float32", "float16", "float32", "bfloat16", "float64"
        return chain(*(nn.Dense(4, "tanh", dtype=dtype) for dtype in dtypes))

    limits = _collectives.BUCKET_BYTES, _collectives.MOST_ELEMENTS
    _collectives.BUCKET_BYTES, _collectives.MOST_ELEMENTS = 64, 7
    assert_as_one_process(make, X, tolerance=4e-3, learning_rate=0.1, multi_precision=True)
    _collectives.BUCKET_BYTES, _collectives.MOST_ELEMENTS = limits


@case
def sums_are_exact_in_each_dtype():
    dtypes = "float16", "bfloat16", "float32", "float64"
    shapes = (), (3,), (2, 3)
    parameters = [filled(0, shape, dtype=dtype) for dtype in dtypes for shape in shapes]
    trainer = plain_trainer(*parameters)
    with autograd.record():
        heads = [own.data() * (RANK + 1) for own in parameters]
    autograd.backward(heads)
    trainer.allreduce_grads()
    for own in parameters:
        assert own.grad().dtype == own.dtype and (own.grad() == SIZE * (SIZE + 1) / 2).all()
    trainer.update(RANK + 1)
    assert all((own.data() == -1).all() for own in parameters)


@case
def row_sparse_gradients():
    def make():
        return chain(nn.Embedding(50, 3, sparse_grad=True), nn.Dense(2))

    tokens = np.random.default_rng(2).integers(0, 50, (23, 2))
    assert_as_one_process(make, tokens, momentum=0.9, wd=0.1, learning_rate=0.1)

    table = filled(0, (1000, 2), dtype="float16", grad_stype="row_sparse")
    trainer = plain_trainer(table)
    if RANK:
        with autograd.record():
            rows = table.data()[np.array([0, RANK])]
        rows.backward()
    trainer.allreduce_grads()
    assert table.grad().indices.tolist() == list(range(SIZE))
    assert table.grad().data[:, 0].tolist() == [SIZE - 1] + [1] * (SIZE - 1)


@case
def stale_gradients():
    common, rare = filled(0), filled(0, name="rare")
    trainer = plain_trainer(common, rare)
    descend(common, rare)
    trainer.step(1)
    # One rank reaches `rare`, and the old gradients of the others must not count.
    descend(common, *[rare] * (RANK == 1), by=SIZE)
    trainer.step(1)
    assert (common.data()[0], rare.data()[0]) == (-1 - SIZE, -2)
    # A rank without samples runs no backward pass at all.
    if RANK == 0:
        descend(common, rare)
    trainer.step(int(RANK == 0))
    descend(common)
    with raises(UserWarning, "has not reached rare"):
        trainer.step(1)
    trainer.step(1, ignore_stale_grad=True)
    assert (common.data()[0], rare.data()[0]) == (-3 - SIZE, -3)
    with raises(ValueError, "must be positive"):
        trainer.step(0)


@case
def layers_that_only_some_ranks_run():
    layers = [nn.Dense(1, use_bias=False) for _ in range(SIZE + 1)]
    for layer in layers:
        layer.initialize(gluon.init.Constant(RANK + 1))
    trainer = plain_trainer(*(layer.weight for layer in layers))
    with autograd.record():
        y = layers[RANK](np.ones((1, 2)))
    y.backward()
    trainer.step(1, ignore_stale_grad=True)
    firsts = [layer.weight.data()[0, 0].item() for layer in layers[:-1]]
    assert_allclose(firsts, numpy.arange(1, SIZE + 1) - 1 / SIZE, rtol=1e-6)


@case
def values_that_one_rank_sets():
    loaded, later = gluon.Parameter(shape=2), filled(RANK, grad_req="null")
    if RANK == 1:
        loaded.initialize(gluon.init.Constant(5))
    trainer = plain_trainer(loaded, later)
    assert (loaded.data()[0], later.data()[0]) == (5, 0)
    copy.deepcopy(later).set_data([RANK, 1])
    if RANK == SIZE - 1:
        later.set_data([7, 7])
    descend(loaded)
    trainer.step(1)
    assert (loaded.data()[0], later.data()[0]) == (4, 7)


@case
def values_that_are_drawn_again_agree_at_once():
    weight = filled(0)
    trainer = plain_trainer(weight)
    weight.initialize(gluon.init.Constant(RANK + 1), force_reinit=True)
    descend(weight, by=weight.data().detach())
    trainer.step(2)
    assert weight.data().tolist() == [0.5, 0.5]


@case
def no_exchange_is_left_out_of_a_trace():
    trainer = plain_trainer(filled(0))
    with raises(RuntimeError, "outside jit"):
        jit(trainer.allreduce_grads)()


@case
def several_devices_on_each_rank():
    weight = gluon.Parameter(shape=2, init="zeros")
    weight.initialize(ctx=["cpu:0", "cpu:1"])
    trainer = plain_trainer(weight)
    with autograd.record():
        heads = [own * 2 for own in weight.list_data()[RANK == 0 :]]
    autograd.backward(heads)
    trainer.step(len(heads))
    assert [own.tolist() for own in weight.list_data()] == [[-2, -2]] * 2


@case
def ranks_that_disagree_are_told():
    with raises(RuntimeError, "the same"):
        plain_trainer(*[filled(0) for _ in range(1 + (RANK == 0))])
    first, second = filled(0), filled(0)
    trainer = plain_trainer(first, second)
    descend(first, second)
    if RANK == 0:
        second.grad_req = "null"
    with raises(RuntimeError, "the same"):
        trainer.step(1)


if __name__ == "__main__":
    for check in CASES:
        check()
    if RANK == 0:
        print(f"{len(CASES)} cases passed")
