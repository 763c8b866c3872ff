"""Times epochs of Fashion-MNIST, and fails if the plain one takes longer than it should."""

import argparse
import timeit

from arrax.gluon.data import DataLoader, vision
from arrax.gluon.data.vision.transforms import (
    Compose,
    Normalize,
    RandomFlipLeftRight,
    Resize,
    ToTensor,
)

LIMIT_SECONDS = 0.5
CASES = {
    "ToTensor": [ToTensor()],
    "ToTensor, Normalize": [ToTensor(), Normalize(0.29, 0.35)],
    "Resize(32), ToTensor": [Resize(32), ToTensor()],
    "RandomFlipLeftRight, ToTensor": [RandomFlipLeftRight(), ToTensor()],
}


def epoch_seconds(loader: DataLoader) -> float:
    return min(timeit.repeat(lambda: sum(1 for _ in loader), number=1, repeat=2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="/usr/share/datasets/fashion-mnist", metavar="DIR")
    images = vision.FashionMNIST(parser.parse_args().data)
    for name, steps in CASES.items():
        samples = images.transform_first(Compose(steps))
        for workers in (0, 4):
            seconds = epoch_seconds(DataLoader(samples, 256, shuffle=True, num_workers=workers))
            print(f"{name}, {workers} workers: {seconds:.2f} s")
            assert name != "ToTensor" or seconds < LIMIT_SECONDS


if __name__ == "__main__":
    main()
