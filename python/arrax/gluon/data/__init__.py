"""Data sets, samplers, and the loader that makes batches of them."""

from arrax.gluon.data import batchify, vision
from arrax.gluon.data.dataloader import DataLoader
from arrax.gluon.data.dataset import ArrayDataset, Dataset, SimpleDataset
from arrax.gluon.data.sampler import (
    BatchSampler,
    FilterSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    ShardedSampler,
)

__all__ = [
    "ArrayDataset",
    "BatchSampler",
    "DataLoader",
    "Dataset",
    "FilterSampler",
    "RandomSampler",
    "Sampler",
    "SequentialSampler",
    "ShardedSampler",
    "SimpleDataset",
    "batchify",
    "vision",
]
