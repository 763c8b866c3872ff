"""`arrax.profile`."""

import json
import threading

import arrax
import pytest
from arrax import autograd, np, npx


def rows_of(profile):
    return {row.name: row for row in profile.rows}


def test_calls_and_memory_are_counted_by_operator():
    x = np.ones(1000)
    with arrax.profile() as p:
        for _ in range(3):
            np.exp(x + 1)
        x[::2].astype("float32")
    counts = {row.name: (row.calls, row.allocated_bytes) for row in p.rows}
    assert counts == {"add": (3, 24_000), "exp": (3, 24_000), "astype": (1, 2000)}
    assert p.peak_bytes == 16_000


def test_an_operator_includes_those_that_it_is_made_of():
    x = np.ones((20, 30))
    with arrax.profile() as p:
        np.cov(x)
        npx.layer_norm(x, x[0], x[1])
    assert set(rows_of(p)) == {"cov", "layer_norm"}


def test_a_backward_pass_is_put_down_to_the_recorded_operators():
    w = np.ones((8, 8))
    w.attach_grad()
    with arrax.profile() as p:
        with autograd.record():
            loss = np.tanh(w @ w).sum()
        loss.backward()
    assert {"matmul", "matmul (gradient)", "tanh (gradient)"} <= set(rows_of(p))
    assert rows_of(p)["tanh (gradient)"].allocated_bytes == w.nbytes


def test_a_jitted_function_stays_fused_and_its_trace_is_not_counted():
    step = arrax.jit(lambda x: np.tanh(x @ x * 2) + 1)
    x = np.ones((8, 8))
    with arrax.profile() as p:
        step(x), step(x)
    assert {row.name: row.calls for row in p.rows} == {"matmul (jit)": 2, "elementwise (jit)": 2}


def test_profiles_nest_and_leave_other_threads_out():
    x = np.ones(10)
    with arrax.profile() as outer:
        kept = np.sin(x)
        with arrax.profile() as inner:
            np.cos(x)
        other = threading.Thread(target=np.tan, args=(x,))
        other.start(), other.join()
    assert set(rows_of(outer)) == {"sin", "cos"} and set(rows_of(inner)) == {"cos"}
    assert (outer.peak_bytes, inner.peak_bytes) == (2 * kept.nbytes, kept.nbytes)


def test_the_table_and_the_trace(tmp_path):
    with arrax.profile() as p:
        arrax.grad(lambda x: np.exp(x).sum())(np.ones(250_000))
    header, *lines, footer = p.table().splitlines()
    assert header.split() == ["operator", "calls", "ms", "%", "MB", "allocated"]
    assert [line[: len(row.name)] for line, row in zip(lines, p.rows, strict=True)] == [
        row.name for row in p.rows
    ]
    assert f"{p.peak_bytes / 1e6:.3f} MB" in footer

    p.save_chrome_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    calls = {event["name"]: event for event in events if event["ph"] == "X"}
    assert set(calls) == set(rows_of(p))
    assert calls["exp"]["args"] == {"allocated_bytes": 2_000_000}
    assert max(event["args"]["bytes"] for event in events if event["ph"] == "C") == p.peak_bytes


def test_an_error_ends_the_profile():
    with pytest.raises(ValueError, match="broadcast"), arrax.profile() as p:
        with pytest.raises(RuntimeError, match="after its `with` block"):
            p.table()
        np.ones(2) + np.ones(3)
    np.exp(np.ones(2))
    assert {row.name: row.calls for row in p.rows} == {"ones": 2, "add": 1}
