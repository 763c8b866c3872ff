"""Trains on Fashion-MNIST on several MPI ranks, and resumes from its checkpoint if there is one.

    mpirun -n 2 python examples/data_parallel.py

It needs `pip install "arrax[mpi]"` and an MPI, such as `pip install mpich`.
"""

import argparse
from pathlib import Path

from arrax import autograd, gluon, init, lr_scheduler, np
from arrax.gluon import nn
from arrax.gluon.data import DataLoader, Dataset, ShardedSampler
from fashion_mnist import default_folder, load
from mpi4py import MPI

BATCH, PEAK_RATE = 128, 0.003
WORLD = MPI.COMM_WORLD


def save(folder: Path, net: nn.Block, trainer: gluon.Trainer) -> None:
    """Each file appears whole or not at all, so the second one marks a complete checkpoint."""
    folder.mkdir(parents=True, exist_ok=True)
    stem = folder / f"{trainer.optimizer.num_update:09}"
    net.save_parameters(stem.with_suffix(".params"))
    trainer.save_states(stem.with_suffix(".states"))


def resume(folder: Path, net: nn.Block, trainer: gluon.Trainer) -> None:
    if latest := max(folder.glob("*.states"), default=None):
        net.load_parameters(latest.with_suffix(".params"))
        trainer.load_states(latest)


def accuracy(net: nn.Block, samples: Dataset) -> float:
    batches = DataLoader(samples, batch_sampler=ShardedSampler(len(samples), 1000))
    hits = sum(int((net(images).argmax(1) == labels).sum()) for images, labels in batches)
    return float(WORLD.allreduce(hits)) / len(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", help="the four IDX files' folder")
    parser.add_argument("--epochs", type=int, default=8, help="passes over the training set")
    parser.add_argument("--seed", type=int, default=0, help="seeds the weights and the shuffling")
    parser.add_argument("--checkpoints", type=Path, default="checkpoints", metavar="DIR")
    options = parser.parse_args()
    folder = options.data or default_folder()
    training, test = load(folder, "train"), load(folder, "t10k")
    sampler = ShardedSampler(len(training), BATCH, shuffle=True, seed=options.seed)
    steps = options.epochs * len(sampler)

    np.random.seed([options.seed, WORLD.rank])
    net = nn.HybridSequential()
    net.add(nn.Dense(256, "relu"), nn.Dropout(0.1), nn.Dense(10))
    net.initialize(init.Xavier())
    net.hybridize()
    schedule = lr_scheduler.CosineScheduler(steps, PEAK_RATE)
    trainer = gluon.Trainer(net.collect_params(), "adam", {"lr_scheduler": schedule}, "mpi")
    resume(options.checkpoints, net, trainer)
    sampler.seek(trainer.optimizer.num_update)

    cross_entropy = gluon.loss.SoftmaxCrossEntropyLoss()
    while trainer.optimizer.num_update < steps:
        for images, labels in DataLoader(training, batch_sampler=sampler):
            with autograd.record():
                loss = cross_entropy(net(images), labels)
            loss.backward()
            trainer.step(len(labels))
        if WORLD.rank == 0:
            save(options.checkpoints, net, trainer)
            print(f"Step {trainer.optimizer.num_update} of {steps}: loss {loss.mean():.3f}")

    share = accuracy(net, test)
    if WORLD.rank == 0:
        print(f"Test accuracy: {share:.2%}")


if __name__ == "__main__":
    main()
