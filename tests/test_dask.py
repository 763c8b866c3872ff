"""Arrays as the chunks of Dask's, in one process and on a cluster of this machine."""

import os
import pickle
import pkgutil
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import arrax
import dask
import dask.array as da
import distributed
import numpy
import pytest
from arrax import autograd, np, sparse
from harness.isolation import HANG_LIMIT, LAUNCHER, run_python
from numpy.testing import assert_allclose, assert_array_equal

ROOT = Path(__file__).parents[1]
TABLE = numpy.random.default_rng(0).random((12, 8))

# `x` is a Dask array, and `c` the same values in one array of its chunks' class.
EXPRESSIONS = """
    x + 1; -x * x; x > 0.5; numpy.exp(x); da.where(x > 0.5, x, 0); x.astype("f4"); x + TABLE
    x + c; c - x; c < x; c.sum() * x; c.T @ x; x @ c.T; divmod(c, x)[1]; numpy.add(c, x)
    numpy.concatenate([c, x]); numpy.where(c > 0.5, x, c)
    x.sum(); x.mean(1); x.var(); x.std(0); x.max(1); (x > 0.5).any(0); da.nanmean(x)
    x.argmax(); x.argmin(0); da.nanargmax(x, 1); x.cumsum(0); x.topk(2); da.median(x, 0)
    da.percentile(x.ravel(), [30, 60]); da.histogram(x, 4, (0, 1))[0]
    x[2:9, ::-1]; x[3, 4]; x[[5, 1, 7]]; x[x > 0.5]; x.vindex[[1, 5], [2, 7]]; assigned(x)
    x.rechunk((3, 8)); x.reshape(4, 3, 8); x.T; da.concatenate([x, x]); da.stack([x, x])
    da.pad(x, 1); da.roll(x, 2, 0); da.tril(x); x.map_overlap(abs, 1, boundary="reflect")
    x @ x.T; da.tensordot(x, x, (0, 0)); da.einsum("ij,ik->jk", x, x); da.cov(x)
    da.linalg.svd(x.rechunk((6, 8)))[1]; da.fft.rfft(x.rechunk((5, 8)))
    da.zeros_like(x); da.full_like(x, 3); da.arange(9, chunks=4, like=c); da.asarray(TABLE, like=c)
"""
EXPRESSIONS = [part.strip() for part in re.split("[;\n]", EXPRESSIONS.strip())]


def assigned(x):
    x = x.copy()
    x[1:7, 2] = 5
    return x


def build(expression, c):
    return eval(expression, globals(), {"x": da.from_array(c, (5, 3)), "c": c})


def assert_as_numpys(result, expression):
    expected = build(expression, TABLE).compute(scheduler="sync")
    assert type(result) is np.ndarray and result.dtype == expected.dtype, expression
    assert_allclose(result.asnumpy(), expected, atol=1e-12, err_msg=expression)


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_chunks_stay_ours(expression):
    assert_as_numpys(build(expression, np.array(TABLE)).compute(scheduler="threads"), expression)


def test_nothing_needs_importing_and_nothing_is_imported():
    run_python("""
import sys, arrax
assert not {"dask", "mpi4py", "arrax.gluon"} & sys.modules.keys()
import dask.array
assert type((dask.array.ones(3) + arrax.np.ones(3)).compute()) is arrax.np.ndarray
""")


def test_the_backend_creates_chunks():
    np.ones(1) + da.ones(1)  # A checkout has no entry point, so this is what tells Dask.
    with dask.config.set({"array.backend": "arrax"}):
        draws = [da.random.default_rng(seed).normal(size=100, chunks=50) for seed in (1, 1, 2)]
        older = da.random.RandomState(1).uniform(size=8, chunks=4)
        plain = (
            da.ones(4, chunks=2),
            da.full(4, 2.0),
            da.zeros(4, dtype="i1"),
            da.arange(4, chunks=3),
        )
    moved = da.arange(4, chunks=2).to_backend("arrax")
    results = dask.compute(*draws, older, *plain, moved)
    assert {type(result) for result in results} == {np.ndarray}
    first, again, other = results[:3]
    assert (first == again).all() and len(np.unique(np.concatenate([first, other]))) == 200
    assert sum(results[4:]).tolist() == [3, 5, 7, 9]
    assert type(moved.to_backend("numpy").compute()) is numpy.ndarray


def test_the_entry_point_names_the_backend():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    target = project["entry-points"]["dask.array.backends"]["arrax"]
    assert isinstance(pkgutil.resolve_name(target)(), da.backends.ArrayBackendEntrypoint)


def test_gradients_are_not_silently_cut():
    weight = np.ones(3)
    weight.attach_grad()
    with autograd.record():
        with pytest.raises(TypeError, match="cannot follow a Dask array"):
            numpy.multiply(weight, da.ones(3))
        product = weight * da.full(3, 2.0)
    product.backward()
    assert weight.grad.tolist() == [2, 2, 2]


def test_tokens_depend_on_contents_alone():
    def arrays():
        x = np.arange(6.0)
        square = x[:4].reshape(2, 2)
        dense = [x, x + 1, x[::-1], x.reshape(2, 3), x.view("i8"), x.astype("bfloat16"), square]
        return [*dense, square.T, x[1], np.array(1.0), square.tostype("csr"), x.to_device("cpu:1")]

    first, second = (
        [dask.tokenize.tokenize(x, ensure_deterministic=True) for x in arrays()] for _ in "12"
    )
    assert first == second and len(set(first)) == len(first)


def test_sizes_count_the_elements_that_are_held():
    x = np.ones((1000, 100))
    cases = [
        (x, 800_000),
        (x[:100, ::2], 40_000),
        (np.broadcast_to(x[0], (1000, 100)), 800),
        (np.empty(10**9, device="meta"), 0),
        (sparse.row_sparse_array((x[:10], np.arange(10)), (10**9, 100)), 8080),
    ]
    for array, size in cases:
        assert size < dask.sizeof.sizeof(array) < size + 500


@pytest.mark.parametrize("dtype", ["float64", "bfloat16"])
def test_serialising_copies_nothing(dtype):
    for x in np.ones((300, 200), dtype), np.ones((300, 200), dtype).T:
        received = distributed.protocol.deserialize(*distributed.protocol.serialize(x))
        received[3, 4] = 2
        assert x[3, 4] == 2 and received.strides == x.strides


def test_an_unaligned_message_gives_a_writable_array():
    buffers = []
    skeleton = pickle.dumps(np.arange(4.0), 5, buffer_callback=buffers.append)
    message = memoryview(bytearray(b"?" + buffers[0].raw()))
    received = pickle.loads(skeleton, buffers=[message[1:]])
    received += 1
    assert received.tolist() == [1, 2, 3, 4]


def test_a_jitted_function_of_the_main_program_travels_by_value():
    run_python("""
import pickle, arrax, cloudpickle
@arrax.jit
def double(x):
    return 2 * x
by_name, by_value = pickle.loads(pickle.dumps(double)), cloudpickle.dumps(double)
del double
assert by_name(arrax.np.ones(1)) == pickle.loads(by_value)(arrax.np.ones(1)) == 2
""")


def test_cached_memory_can_be_given_back():
    run_python("""
import psutil
from arrax import np, npx
np.ones(8_000_000)
before = psutil.Process().memory_info().rss
npx.empty_cache()
assert psutil.Process().memory_info().rss < before - 50e6
""")


def test_a_cluster_computes_moves_and_spills_chunks(tmp_path):
    """One cluster serves all of this, since it is slow to start."""
    cluster = distributed.LocalCluster(
        host="127.0.0.1",
        dashboard_address=None,
        n_workers=2,
        threads_per_worker=1,
        memory_limit="400 MB",
        local_directory=tmp_path,
    )
    with cluster, distributed.Client(cluster) as client:
        processes = client.run(os.getpid)
        chosen = EXPRESSIONS[::6]
        lazy = [build(expression, np.array(TABLE)) for expression in chosen]
        for result, expression in zip(dask.compute(*lazy), chosen, strict=True):
            assert_as_numpys(result, expression)
        fused = arrax.jit(lambda x: np.tanh(x) * 2)
        result = da.from_array(np.array(TABLE), 4).map_blocks(fused).compute()
        assert_array_equal(result, fused(TABLE))

        # One worker keeps more than its limit, and is neither paused for good nor replaced.
        worker = next(iter(processes))
        kept = [client.submit(np.full, 2_000_000, float(n), workers=[worker]) for n in range(30)]
        distributed.wait(kept, HANG_LIMIT)
        # If freed blocks stayed in our cache, spilling would gain nothing, and so take every chunk.
        assert 10 < client.run(lambda dask_worker: len(dask_worker.data.slow))[worker] < 28
        last = client.map(lambda chunk: chunk[-1:].copy(), kept, workers=[worker])
        distributed.wait(last, HANG_LIMIT)
        assert np.concatenate(client.gather(last)).tolist() == list(range(30))
        assert client.run(os.getpid) == processes


def test_the_example_reduces_ten_times_a_workers_memory(is_full):
    if not is_full:
        pytest.skip("it draws 4 GB of numbers")
    memory = 400
    program = sys.executable, ROOT / "examples" / "out_of_core.py", "--memory", str(memory)
    command = [sys.executable, "-c", LAUNCHER, *program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=HANG_LIMIT)
    assert done.returncode == 0 and "Pausing" not in done.stderr, done.stderr
    assert int(done.stdout.split()[0]) >= 10 * memory and "arrax.numpy.ndarray" in done.stdout
    errors = re.findall(r"Error of .*: ([\d.]+)", done.stdout)
    assert len(errors) == 3 and max(map(float, errors)) < 0.002
    assert int(re.search(r"of a worker: (\d+) MB", done.stdout)[1]) < memory
