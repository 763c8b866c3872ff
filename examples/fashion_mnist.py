"""Trains a 784-256-10 network on Fashion-MNIST, and prints its accuracy on the test set."""

import argparse
import sys
from pathlib import Path

from arrax import autograd, np, npx
from arrax.gluon.data import DataLoader, Dataset, vision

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


def load(folder: Path, split: str) -> Dataset:
    """Images with pixels from 0 to 1, and a class for each. The files may be gzipped."""
    paths = [folder / f"{split}-{part}-ubyte" for part in ("images-idx3", "labels-idx1")]
    images, labels = (path if path.is_file() else path.with_suffix(".gz") for path in paths)
    try:
        samples = vision.IdxDataset(images, labels)
    except (OSError, ValueError) as error:
        sys.exit(f"Error: {error}")
    if len(samples) == 0 or samples[0][0].shape != (28, 28, 1):
        sys.exit(f"Error: {images} has no images of 28 by 28 pixels")
    return samples.transform_first(vision.transforms.ToTensor())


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


def train(batches: DataLoader, epochs: int) -> list[np.ndarray]:
    """Gradient descent with momentum, at a rate that falls to zero."""
    parameters = layer(784, 256) + layer(256, 10)
    velocities = [np.zeros_like(parameter) for parameter in parameters]
    for parameter in parameters:
        parameter.attach_grad()

    step, steps = 0, epochs * len(batches)
    for epoch in range(1, epochs + 1):
        for images, labels in batches:
            with autograd.record():
                loss = -npx.pick(npx.log_softmax(predict(parameters, images)), labels).mean()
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
    training, test = load(folder, "train"), load(folder, "t10k")

    np.random.seed(options.seed)
    parameters = train(DataLoader(training, BATCH, shuffle=True), options.epochs)
    [(images, labels)] = DataLoader(test, len(test))
    accuracy = (predict(parameters, images).argmax(1) == labels).mean()
    print(f"Test accuracy: {accuracy:.2%} of {len(labels)} images")


if __name__ == "__main__":
    main()
