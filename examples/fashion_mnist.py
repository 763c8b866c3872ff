"""Trains a 784-256-10 network on Fashion-MNIST, and prints its accuracy on the test set."""

import argparse
import gzip
import math
import struct
import sys
import zlib
from pathlib import Path

from arrax import autograd, np, npx

BATCH, PEAK_RATE, MOMENTUM = 128, 0.1, 0.9
DEBIAN = Path("/usr/share/datasets/fashion-mnist")
SAMPLE = Path(__file__).with_name("data")


def default_folder() -> Path:
    """The full set if Debian's package is installed, and otherwise the sample."""
    if DEBIAN.is_dir():
        return DEBIAN
    print(
        "Using the repository's sample of 2,000 images, so accuracy will be low. For the full set, "
        "pass --data DIR or install Debian's dataset-fashion-mnist."
    )
    return SAMPLE


def read_idx(path: Path) -> np.ndarray:
    """Reads a file of bytes in IDX format, or else its gzipped form."""
    path = path if path.is_file() else path.with_suffix(".gz")
    try:
        data = gzip.decompress(path.read_bytes()) if path.suffix else path.read_bytes()
        if data[:3] != b"\0\0\x08" or len(data) < 4:
            raise ValueError("it has no IDX header for unsigned bytes")
        shape = struct.unpack_from(f">{data[3]}I", data, 4)
        return np.asarray(memoryview(data)[4 + 4 * len(shape) :]).reshape(shape)
    except (OSError, EOFError, ValueError, struct.error, zlib.error) as error:
        sys.exit(f"Error reading {path}: {error}")


def load(folder: Path, split: str) -> tuple[np.ndarray, np.ndarray]:
    """Rows of 784 pixels from 0 to 1, and a class for each."""
    images = read_idx(folder / f"{split}-images-idx3-ubyte")
    labels = read_idx(folder / f"{split}-labels-idx1-ubyte")
    if images.shape != (*labels.shape, 28, 28) or labels.ndim != 1 or labels.size == 0:
        sys.exit(f"{folder} has {split} images of shape {images.shape} for labels {labels.shape}")
    return np.divide(images.reshape(-1, 784), 255, dtype="float32"), labels


def layer(inputs: int, outputs: int) -> list[np.ndarray]:
    """The weight and the bias of a dense layer."""
    weight = np.random.normal(0, inputs**-0.5, (outputs, inputs))
    return [weight.astype("float32"), np.zeros(outputs, "float32")]


def predict(parameters: list[np.ndarray], images: np.ndarray) -> np.ndarray:
    w1, b1, w2, b2 = parameters
    return npx.fully_connected(npx.relu(npx.fully_connected(images, w1, b1)), w2, b2)


def show_progress(done: float, message: str) -> None:
    if sys.stderr.isatty():
        bar = ("█" * round(40 * done)).ljust(40, "░")
        print(f"\r{bar} {done:4.0%} {message}", end="\n" * (done == 1), file=sys.stderr, flush=True)


def train(images: np.ndarray, labels: np.ndarray, epochs: int) -> list[np.ndarray]:
    """Gradient descent with momentum, at a rate that falls to zero."""
    parameters = layer(784, 256) + layer(256, 10)
    velocities = [np.zeros_like(parameter) for parameter in parameters]
    for parameter in parameters:
        parameter.attach_grad()

    step, steps = 0, epochs * math.ceil(len(labels) / BATCH)
    for epoch in range(1, epochs + 1):
        order = np.random.permutation(len(labels))
        for start in range(0, len(labels), BATCH):
            batch = order[start : start + BATCH]
            with autograd.record():
                logits = predict(parameters, images[batch])
                loss = -npx.pick(npx.log_softmax(logits), labels[batch]).mean()
            loss.backward()

            rate = PEAK_RATE * (1 - step / steps)
            for parameter, velocity in zip(parameters, velocities, strict=True):
                velocity *= MOMENTUM
                velocity += parameter.grad
                parameter -= rate * velocity
            step += 1
            show_progress(step / steps, f"epoch {epoch}, loss {loss:.3f}")
    return parameters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", help="the four IDX files' folder")
    parser.add_argument("--epochs", type=int, default=8, help="passes over the training set")
    parser.add_argument("--seed", type=int, default=0, help="seeds the weights and the shuffling")
    options = parser.parse_args()
    folder = options.data or default_folder()
    training, (images, labels) = load(folder, "train"), load(folder, "t10k")

    np.random.seed(options.seed)
    parameters = train(*training, options.epochs)
    accuracy = (predict(parameters, images).argmax(1) == labels).mean()
    print(f"Test accuracy: {accuracy:.2%} of {len(labels)} images")


if __name__ == "__main__":
    main()
