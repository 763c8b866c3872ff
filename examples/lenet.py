"""Trains LeNet on Fashion-MNIST with Gluon, and plots its loss and accuracy."""

import argparse
from pathlib import Path

from arrax import autograd, gluon, init, lr_scheduler, np
from arrax.gluon import nn
from fashion_mnist import default_folder, load, show_progress
from matplotlib.figure import Figure

BATCH, PEAK_RATE = 128, 0.003


def lenet() -> nn.HybridSequential:
    """LeCun's layers of 1998, with rectifiers and max pooling."""
    net = nn.HybridSequential()
    net.add(nn.Conv2D(6, 5, padding=2, activation="relu"), nn.MaxPool2D())
    net.add(nn.Conv2D(16, 5, activation="relu"), nn.MaxPool2D())
    net.add(nn.Dense(120, "relu"), nn.Dense(84, "relu"), nn.Dense(10))
    return net


def batches(folder: Path, split: str) -> gluon.data.DataLoader:
    return gluon.data.DataLoader(load(folder, split), BATCH, shuffle=split == "train")


def run_epoch(
    net: nn.Block, loader: gluon.data.DataLoader, trainer: gluon.Trainer | None = None
) -> tuple[float, float]:
    """The mean loss and the accuracy. Without a trainer nothing is learned."""
    cross_entropy = gluon.loss.SoftmaxCrossEntropyLoss()
    mean_loss, accuracy = gluon.metric.Loss(), gluon.metric.Accuracy()
    for images, labels in loader:
        with autograd.record() if trainer else autograd.predict_mode():
            scores = net(images)
            loss = cross_entropy(scores, labels)
        if trainer:
            loss.backward()
            trainer.step(len(labels))
        mean_loss.update(None, loss)
        accuracy.update(labels, scores)
    return mean_loss.get()[1], accuracy.get()[1]


def plot(history: dict[str, list[tuple[float, float]]], file: Path) -> None:
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    for column, (axes, title) in enumerate(
        zip(figure.subplots(1, 2), ["Loss", "Accuracy"], strict=True)
    ):
        for split, epochs in history.items():
            axes.plot(range(1, len(epochs) + 1), [row[column] for row in epochs], ".-", label=split)
        axes.set(title=title, xlabel="Epoch")
        axes.legend()
    figure.savefig(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", help="the four IDX files' folder")
    parser.add_argument("--epochs", type=int, default=8, help="passes over the training set")
    parser.add_argument("--seed", type=int, default=0, help="seeds the weights and the shuffling")
    parser.add_argument("--plot", type=Path, default="lenet.png", help="the file for the curves")
    options = parser.parse_args()
    if options.epochs < 1:
        parser.error(f"--epochs must be positive, not {options.epochs}")
    folder = options.data or default_folder()
    training, test = batches(folder, "train"), batches(folder, "t10k")

    np.random.seed(options.seed)
    net = lenet()
    net.initialize(init.MSRAPrelu("in", slope=0))
    net.hybridize()
    schedule = lr_scheduler.CosineScheduler(options.epochs * len(training), PEAK_RATE)
    trainer = gluon.Trainer(net.collect_params(), "adam", {"lr_scheduler": schedule})

    history: dict[str, list[tuple[float, float]]] = {"training": [], "test": []}
    for epoch in range(1, options.epochs + 1):
        history["training"].append(run_epoch(net, training, trainer))
        history["test"].append(run_epoch(net, test))
        show_progress(epoch / options.epochs, f"epoch {epoch}, {history['test'][-1][1]:.2%} right")
    print(f"Test accuracy: {history['test'][-1][1]:.2%}")
    plot(history, options.plot)
    print(f"The curves are in {options.plot}")


if __name__ == "__main__":
    main()
