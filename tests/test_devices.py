"""Device objects, the current device, and the devices that need no GPU."""

import pickle
import threading

import arrax
import pytest
from arrax import autograd, np, npx


def test_a_device_is_its_name():
    assert (npx.cpu(), npx.cpu(1), npx.gpu(), npx.gpu(1)) == ("cpu", "cpu:1", "cuda:0", "cuda:1")
    assert {"cpu_pinned": 1}[npx.cpu_pinned()] == 1
    assert repr([npx.cpu(), npx.gpu(1)]) == "[cpu(0), gpu(1)]"
    assert (npx.gpu(1).device_type, npx.gpu(1).device_id) == ("gpu", 1)
    assert repr(pickle.loads(pickle.dumps(npx.gpu(1)))) == "gpu(1)"


@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:-1", "cuda:256", "meta:1"])
def test_a_wrong_name_is_refused(name):
    with pytest.raises(ValueError, match="is not one of"):
        np.zeros(1, device=name)


@pytest.mark.parametrize("device", [npx.cpu(), npx.cpu(1), npx.cpu_pinned()])
def test_arrays_stay_on_their_device(device):
    x = np.array([1.0, 2.0], ctx=device)
    for result in (x, x * 2, x.sum(), x[[1]], x[0], np.ones(2, device=device), np.zeros_like(x)):
        assert result.device is result.ctx is device
    assert x.as_in_ctx(device) is x
    assert x.copyto(device) is not x
    assert x.as_in_ctx(npx.cpu(2)).tolist() == [1, 2]
    assert (x + np.ones(2)).tolist() == [2, 3]


def test_gradients_cross_devices():
    x = np.array([1.0, 2.0])
    x.attach_grad()
    with autograd.record():
        y = (x.as_in_ctx(npx.cpu(1)) ** 2).sum()
    y.backward()
    assert (x.grad.tolist(), x.grad.device, y.device) == ([2, 4], "cpu", "cpu:1")


def test_a_block_sets_the_device_of_new_arrays_on_its_thread():
    outside, seen = np.ones(2), []
    with npx.cpu(1):
        made = [np.ones(2), np.array([1]), np.array(1), np.arange(2), np.random.uniform(size=2)]
        assert {x.device for x in made} == {npx.current_device()} == {"cpu:1"}
        assert np.diag(outside).device == "cpu"
        thread = threading.Thread(target=lambda: seen.append(npx.current_device()))
        thread.start()
        thread.join()
    assert seen == [npx.current_device()] == ["cpu"]


def test_jit_follows_the_current_device():
    @arrax.jit
    def make():
        with npx.cpu(2):
            inner = np.ones(2)
        return np.ones(2), inner

    assert [x.device for x in make()] == ["cpu", "cpu:2"]
    with npx.cpu(1):
        assert [x.device for x in make()] == ["cpu:1", "cpu:2"]


@pytest.mark.skipif("npx.num_gpus()")
def test_without_a_gpu_an_error_says_what_is_missing():
    for ask in (lambda: np.zeros(1, device="cuda"), npx.gpu_memory_info):
        with pytest.raises(RuntimeError, match=r"driver is missing|cuInit failed"):
            ask()
    npx.waitall()
    npx.cpu().empty_cache()
