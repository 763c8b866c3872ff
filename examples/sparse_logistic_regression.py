"""Trains logistic regression on a CSR matrix that would take 400 GB if it were dense.

The documents are synthetic: bags of words, in which a few words are common and most are rare. A
hidden linear rule labels them.
"""

import argparse
import resource
import sys
import time

from arrax import autograd, np, sparse

WORDS_PER_DOCUMENT, BATCH, RATE = 50, 500, 4.0


def documents(rng: np.random.Generator, count: int, vocabulary: int) -> np.ndarray:
    """A row for each document, with 1 for each word that it has. Words follow Zipf's law."""
    words = (vocabulary ** rng.random(count * WORDS_PER_DOCUMENT)).astype("int64") - 1
    indptr = np.arange(count + 1) * WORDS_PER_DOCUMENT
    ones = np.ones(len(words), "float32")
    return np.sign(sparse.csr_matrix((ones, words, indptr), shape=(count, vocabulary)))


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=1_000_000)
    parser.add_argument("--epochs", type=int, default=5)
    args = parser.parse_args()

    rng = np.random.default_rng(0)
    x, held_out = (documents(rng, rows, args.columns) for rows in (args.rows, 10_000))
    rule = rng.normal(size=args.columns, dtype="float32")
    threshold = np.median(x @ rule)
    labels, held_out_labels = x @ rule > threshold, held_out @ rule > threshold
    print(f"{x.shape[0]:,} rows by {x.shape[1]:,} columns, {x.nnz:,} stored")

    w, b = np.zeros(args.columns, "float32"), np.zeros((), "float32")
    w.attach_grad(stype="row_sparse")
    b.attach_grad()
    for epoch in range(args.epochs):
        start, rate, losses = time.perf_counter(), RATE / (1 + epoch), []
        for first in range(0, args.rows, BATCH):
            batch = slice(first, first + BATCH)
            with autograd.record():
                scores = x[batch] @ w + b
                loss = (np.logaddexp(0, scores) - labels[batch] * scores).mean()
            loss.backward()
            w -= rate * w.grad  # Only the words of this batch.
            b -= rate / 10 * b.grad
            losses.append(loss.item())
        seconds = time.perf_counter() - start
        print(f"Epoch {epoch + 1}: loss {np.mean(losses):.3f}, {seconds:.2f} s")

    print(f"Held-out accuracy: {((held_out @ w + b > 0) == held_out_labels).mean():.1%}")
    print(f"Peak memory: {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
