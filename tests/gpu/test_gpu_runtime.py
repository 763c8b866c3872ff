"""Memory, transfers, graphs, DLPack, processes and the cache of kernels."""

import ctypes
import ctypes.util
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import arrax
import numpy
import pytest
from agreement import GPU, assert_agrees, compare, integers, noise
from arrax import autograd, gluon, np, npx
from harness import check
from harness.isolation import isolated, run_python


def calls(driver, function):
    return driver.stand_in_calls(function.encode())


@pytest.mark.parametrize("size", [3, 3000])
def test_copies_keep_values_layout_and_independence(size):
    source = numpy.arange(4.0 * size).reshape(4, size)
    there = np.asarray(source.T, device="cuda")
    want, source[...] = source.T.copy(), 0
    assert (there.device, there.flags.f_contiguous) == (GPU, True)
    check(there, want)
    check(there[::-2, 1].to_device("cpu"), want[::-2, 1])
    check(np.asarray(want, "float32", device=GPU).copyto(np.empty(want.shape)), want)
    check(there.as_in_ctx(npx.cpu_pinned()).as_in_ctx(GPU), want)
    check(np.zeros(size, device=npx.cpu_pinned()) + np.ones(size), numpy.ones(size))


def test_the_host_reads_arrays_but_cannot_share_them():
    x = np.array([[1.5, 2], [3, 4]], device=GPU)
    assert (x.tolist(), x[1, 0].item(), bool(x[0, 0] > 1)) == ([[1.5, 2], [3, 4]], 3, True)
    assert repr(x[0]) == "array([1.5, 2. ], device='cuda:0')"
    assert x.tobytes() == numpy.asarray(x).tobytes()
    assert_agrees(pickle.loads(pickle.dumps(x)), x)
    with pytest.raises(BufferError, match="on a GPU"):
        memoryview(x)
    with pytest.raises(ValueError, match="without a copy"):
        numpy.asarray(x, copy=False)


def test_mixing_devices_is_an_error_that_names_both():
    x = np.ones(2, device=GPU)
    for other in (np.ones(2), numpy.ones(2)):
        with pytest.raises(ValueError, match="different devices, cuda:0 and cpu"):
            x + other
    with pytest.raises(RuntimeError, match="there is no cuda:200 among"):
        np.ones(2, device="cuda:200")


def test_numbers_lists_and_indices_follow_the_array():
    x = np.ones(2, device=GPU)
    x[numpy.array([True, False])] = numpy.array([5.0])
    assert_agrees(x * numpy.float64(2) + [1, 2] + np.ones(3).sum(), np.array([14.0, 7]))
    assert_agrees(arrax.jit(lambda x, rate: x[[1, 0]] * (rate + 1))(x, 0.5), np.array([1.5, 7.5]))


def test_derivatives_cross_devices():
    def squares(x):
        return (x.to_device(GPU) ** 2).sum().to_device("cpu")

    x = np.array([1.0, 2.0])
    for gradient in (arrax.grad(squares), arrax.jit(arrax.grad(squares)), arrax.jacobian(squares)):
        assert (gradient(x).tolist(), gradient(x).device) == ([2, 4], "cpu")
    assert arrax.vmap(squares)(np.stack([x, 2 * x], 1).T).tolist() == [5, 20]
    assert arrax.jvp(squares, [x], [x])[1] == 10
    assert arrax.grad(arrax.checkpoint(squares))(x).tolist() == [2, 4]


@pytest.mark.skipif("npx.num_gpus() < 2")
def test_two_gpus():
    x = np.arange(1000.0, device="cuda:0")
    y = (x + 1).to_device("cuda:1") * 2
    assert y.device == "cuda:1"
    check(y.to_device("cuda:0") - x, numpy.arange(1000.0) + 2)
    with pytest.raises(ValueError, match="different devices, cuda:0 and cuda:1"):
        x + y


def test_work_is_queued_until_something_waits(driver):
    x = np.ones(3, device=GPU)
    before = calls(driver, "cuStreamSynchronize")
    y = np.exp(x * 2 + [1, 2, 3]).sum()
    assert calls(driver, "cuStreamSynchronize") == before
    y.wait_to_read()
    assert calls(driver, "cuStreamSynchronize") == before + 1
    npx.waitall()
    assert calls(driver, "cuStreamSynchronize") > before + 1
    current = ctypes.c_void_p(1)
    assert (driver.cuCtxGetCurrent(ctypes.byref(current)), current.value) == (0, None)


def test_memory_is_reused_and_running_out_is_survived(driver):
    kept = np.arange(5, device=GPU)
    GPU.empty_cache()
    free, total = npx.gpu_memory_info()
    before = calls(driver, "cuMemAlloc_v2")
    for share in (0.6, 0.5, 0.6):
        np.empty(int(share * free), "uint8", device=GPU)
    assert calls(driver, "cuMemAlloc_v2") == before + 1
    # It fits only if the cache is given up.
    np.empty(int(0.9 * free), "uint8", device=GPU)
    with pytest.raises(MemoryError, match=f"{2 * total} bytes on cuda:0, which has {free} of"):
        np.empty(2 * total, "uint8", device=GPU)
    assert (kept + 1).tolist() == [1, 2, 3, 4, 5]


def test_asking_for_too_much_is_an_error():
    with pytest.raises(MemoryError, match="on cuda:0"):
        np.zeros(1 << 50, device=GPU)
    assert np.zeros(2, device=GPU).tolist() == [0, 0]


def descend(weights, x, rate):
    def loss(weights):
        return (np.tanh(x @ weights[0]) @ weights[1]).var()

    value, gradients = arrax.value_and_grad(loss)(weights)
    for weight, gradient in zip(weights, gradients, strict=True):
        weight -= rate * gradient
    return value


def train(first, second, x):
    step, losses, hoard = arrax.jit(descend), [], []
    for turn in range(12):
        losses.append(float(step([first, second], x, 0.1 / (1 + turn))))
        # This takes memory that a graph has used for its locals, and must keep its values.
        if turn == 6:
            hoard = [np.full(40, 7.0, "float32") for _ in range(30)]
    return np.array(losses, "float32"), first, second, np.stack(hoard)


def test_replayed_steps_see_new_values():
    compare(train, noise(4, 5), noise(5, 2), noise(6, 4), ulps=64)


def test_a_steady_loop_is_one_launch_of_a_graph(driver):
    step, weights = arrax.jit(descend), [noise(*s).to_device(GPU) for s in [(4, 5), (5, 2)]]
    x, rate = noise(6, 4).to_device(GPU), np.array(0.1, "float32", device=GPU)
    for _ in range(3):
        step(weights, x, rate)
    before = [calls(driver, name) for name in ("cuGraphLaunch", "cuLaunchKernel")]
    for _ in range(5):
        step(weights, x, rate)
    after = [calls(driver, name) for name in ("cuGraphLaunch", "cuLaunchKernel")]
    assert after == [before[0] + 5, before[1]]


def test_jit_checks_indices_and_draws_afresh_in_each_call():
    @arrax.jit
    def bump(x, indices):
        x += x[indices].sum()
        return np.random.uniform(size=2, device=GPU)

    x = np.ones(3, device=GPU)
    draws = {tuple(bump(x, np.array([0, 1], device=GPU)).tolist()) for _ in range(3)}
    with pytest.raises(IndexError, match="index 3"):
        bump(x, np.array([0, 3], device=GPU))
    assert (len(draws), x.tolist()) == (3, [27] * 3)


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_gluon_trains_as_on_the_cpu(is_hybrid):
    def losses(images, labels):
        np.random.seed(0)
        net, loss = gluon.nn.HybridSequential(), gluon.loss.SoftmaxCrossEntropyLoss()
        net.add(gluon.nn.Conv2D(4, 3), gluon.nn.BatchNorm(), gluon.nn.Activation("relu"))
        net.add(gluon.nn.MaxPool2D(), gluon.nn.Dropout(0.1), gluon.nn.Dense(3))
        net.initialize(ctx=images.device)
        net.hybridize(is_hybrid)
        trainer, history = gluon.Trainer(net.collect_params(), "sgd", {"momentum": 0.9}), []
        for _ in range(8):
            with autograd.record():
                value = loss(net(images), labels)
            value.backward()
            trainer.step(len(images))
            history.append(value.mean())
        assert history[-1] < history[0]
        return np.stack(history)

    compare(losses, noise(6, 1, 8, 8), integers(3, 6), ulps=1000)


def test_threads_share_a_gpu():
    step = arrax.jit(lambda x: (x @ x).cumsum(0).max(1) + x[0])

    def work(seed):
        x = integers(9, 8, 8, seed=seed).astype("float32")
        there = x.to_device(GPU)
        return all(step(there).tolist() == step(x).tolist() for _ in range(10))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


class Producer:
    """Another library's array, which notes what it is asked."""

    def __init__(self, array):
        self.array, self.__dlpack_device__ = array, array.__dlpack_device__

    def __dlpack__(self, **options):
        self.options = options
        return self.array.__dlpack__(**options)


def test_dlpack_shares_memory_on_the_gpu():
    x = np.arange(6.0, device=GPU)
    shared = np.from_dlpack(producer := Producer(x[::-2]))
    shared += 10
    assert (x.__dlpack_device__(), shared.device) == ((2, 0), GPU)
    assert (x.tolist(), producer.options["stream"] > 2) == ([0, 11, 2, 13, 4, 15], True)
    assert numpy.from_dlpack(x, device="cpu").tolist() == x.tolist()
    assert np.from_dlpack(Producer(x), device="cpu").device == "cpu"
    with pytest.raises(ValueError, match="no stream 0"):
        x.__dlpack__(stream=0)


def test_a_consumers_stream_waits_for_ours(driver):
    x, pointer = np.arange(3.0, device=GPU) + 1, ctypes.c_void_p
    context, stream, seen = pointer(), pointer(), (ctypes.c_double * 3)()
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    driver.cuCtxPushCurrent_v2(context)
    driver.cuStreamCreate(ctypes.byref(stream), 1)
    capsule = x.__dlpack__(stream=stream.value)
    open_capsule = ctypes.PYFUNCTYPE(ctypes.POINTER(pointer), ctypes.py_object, ctypes.c_char_p)
    data = open_capsule(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")[0]
    driver.cuMemcpyDtoHAsync_v2(seen, pointer(data), ctypes.c_size_t(24), stream)
    driver.cuStreamSynchronize(stream)
    driver.cuCtxPopCurrent_v2(ctypes.byref(context))
    assert list(seen) == [1, 2, 3]


@pytest.mark.skipif("not config.getoption('--gpu')")
def test_dlpack_with_pytorch():
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        ours = np.from_dlpack(torch.arange(1 << 24, device="cuda") * 2)
        assert torch.from_dlpack(ours + 1)[-1].item() == (1 << 25) - 1


@isolated
def test_a_forked_child_gets_errors_and_keeps_the_cpu():
    arrays = [np.ones(3, device=device) for device in (GPU, npx.cpu_pinned())]
    if (child := os.fork()) == 0:
        status = 1
        try:
            for use in (arrays[0].tolist, arrays[0].sum, arrays[1].tolist, arrays[1].sum):
                with pytest.raises(RuntimeError, match="spawn"):
                    use()
            arrays.clear()
            npx.waitall()
            status = npx.num_gpus() + int(np.zeros(3, device=npx.cpu_pinned()).sum())
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert arrays[0].sum() == 3


def test_importing_loads_nothing_of_nvidias():
    code = "from arrax import np; np.ones(2).sum(); print(open('/proc/self/maps').read())"
    assert not any(name in run_python(code) for name in ("libcuda.", "libnvrtc", "libcublas"))


def test_a_missing_library_is_named(driver, tmp_path):
    if os.path.exists("/usr/local/cuda") or ctypes.util.find_library("nvrtc"):
        pytest.skip("the system has a toolkit")
    (tmp_path / "arrax").symlink_to(os.path.dirname(arrax.__file__))
    code = f"""if True:
        import numpy, sys
        sys.path = [{str(tmp_path)!r}, *(it for it in sys.path if "packages" not in it)]
        from arrax import np
        try:
            np.zeros(2, device="cuda") + 1
        except RuntimeError as error:
            print(error)
    """
    assert "NVRTC is missing (libnvrtc.so.13: cannot open" in run_python(code)


def test_kernels_are_kept_on_disk_and_a_damaged_one_is_rebuilt(tmp_path):
    def run(folder=tmp_path):
        code = "from arrax import np; print(np.ones(2, device='cuda').tolist())"
        assert run_python(code, ARRAX_CACHE_DIR=str(folder)) == "[1.0, 1.0]\n"
        return {path: path.stat().st_ino for path in (tmp_path / "kernels").iterdir()}

    ((path, _),) = (first := run()).items()
    assert run() == first
    path.write_bytes((code := path.read_bytes())[:-30])
    assert (run().keys(), len(path.read_bytes())) == (first.keys(), len(code))
    run(folder=path / "not a folder")
