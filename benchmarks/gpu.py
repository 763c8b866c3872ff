#!/usr/bin/env python3
"""The targets on a GPU that have no peer: bandwidth against a plain copy, and a training run."""

import argparse
import gzip
import sys
import time
from collections.abc import Callable
from pathlib import Path

from arrax import autograd, gluon, np, npx

SAMPLE = Path(__file__).parents[1] / "examples" / "data"
LEAST_SHARE, LEAST_ACCURACY = 0.85, 0.7


def seconds(work: Callable[[], object], repeats: int = 20) -> float:
    work()
    times = []
    for _ in range(3):
        npx.waitall()
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        npx.waitall()
        times.append((time.perf_counter() - start) / repeats)
    return min(times)


def bandwidth(side: int) -> bool:
    """The yardstick is PyTorch's copy, which is the driver's own."""
    import torch

    source = torch.ones(side, side, device="cuda")
    target = torch.empty_like(source)
    copy = 2 * source.nbytes / seconds(lambda: (target.copy_(source), torch.cuda.synchronize()))
    print(f"{'copy':14}{copy / 1e9:8.0f} GB/s")
    a, b = (np.random.uniform(size=(side, side), dtype="float32") for _ in range(2))
    half = a.astype("float16")
    # Each with the bytes that it moves, in units of `a`.
    workloads = {
        "add": (lambda: a + b, 3),
        "add_row": (lambda: a + b[0], 2),
        "add_float16": (lambda: half + 1, 1),
        "exp": (lambda: np.exp(a), 2),
        "sum_all": (a.sum, 1),
        "sum_rows": (lambda: a.sum(1), 1),
        "sum_columns": (lambda: a.sum(0), 1),
        "max_rows": (lambda: a.max(1), 1),
    }
    shares = []
    for name, (work, moved) in workloads.items():
        speed = moved * a.nbytes / seconds(work)
        shares.append(speed / copy)
        print(f"{name:14}{speed / 1e9:8.0f} GB/s{shares[-1]:6.0%}")
    return min(shares) >= LEAST_SHARE


def load(split: str) -> tuple[np.ndarray, np.ndarray]:
    def read(name: str, header: int) -> np.ndarray:
        data = gzip.decompress((SAMPLE / f"{split}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, "uint8", offset=header).to_device(npx.current_device())

    images = read("images-idx3", 16).reshape(-1, 1, 28, 28).astype("float32") / 255
    return images, read("labels-idx1", 8).astype("int64")


def training(epochs: int = 8, batch: int = 100) -> bool:
    """A small convolutional network, on the repository's sample of Fashion-MNIST."""
    np.random.seed(0)
    nn, loss = gluon.nn, gluon.loss.SoftmaxCrossEntropyLoss()
    net = nn.HybridSequential()
    for channels in (8, 16):
        net.add(nn.Conv2D(channels, 5), nn.BatchNorm(), nn.Activation("relu"), nn.MaxPool2D())
    net.add(nn.Dense(64, activation="relu"), nn.Dense(10))
    net.initialize(ctx=npx.current_device())
    net.hybridize()
    trainer = gluon.Trainer(net.collect_params(), "adam", {"learning_rate": 0.003})
    images, labels = load("train")
    for epoch in range(epochs):
        start = time.perf_counter()
        for first in range(0, len(images), batch):
            with autograd.record():
                value = loss(net(images[first : first + batch]), labels[first : first + batch])
            value.backward()
            trainer.step(batch)
        print(f"epoch {epoch}: loss {float(value.mean()):.3f}, {time.perf_counter() - start:.3f} s")
    images, labels = load("t10k")
    accuracy = float((net(images).argmax(1) == labels).mean())
    print(f"accuracy {accuracy:.1%}")
    return accuracy >= LEAST_ACCURACY


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["bandwidth", "training"])
    parser.add_argument("--device", default="cuda")
    args = parser.parse_args()
    with np.empty(0, device=args.device).device:
        sys.exit(not (bandwidth(1 << 14) if args.target == "bandwidth" else training()))
