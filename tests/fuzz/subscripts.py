"""Subscripts of `einsum`, sound and damaged, against NumPy. Whole numbers make it exact."""

import numpy
from arrax import np
from harness import check

from fuzz.campaign import Trial
from fuzz.programs.inputs import values

LETTERS = "abcDEz"
PIECES = (*LETTERS, ",", "->", "...", ".", "..", " ", " ", "-", ">", "1", "é", "\t", "_")


class Case(Trial):
    def __init__(self, seed):
        super().__init__(seed)
        self.extents = {letter: self.pick((0, 1, 2, 2, 2, 3, 3, 3, 3, 4)) for letter in LETTERS}
        self.stack = [self.pick((1, 2, 3)) for _ in range(self.below(3))]
        count = self.pick((1, 1, 2, 2, 2, 3, 4, 10))
        words, self.operands = zip(*(self.operand() for _ in range(count)), strict=True)
        text = ",".join(words)
        if self.random() < 0.7:
            kept = [c for c in self.rng.sample(LETTERS, self.below(6)) if c in text]
            dots = "..." if "." in text or self.below(9) == 0 else ""
            kept.insert(self.below(len(kept) + 1), dots)
            text += "->" + "".join(kept)
        for _ in range(self.pick((0, 0, 0, 1, 1, 2))):
            at = self.below(len(text) + 1)
            text = text[:at] + self.pick(("", *PIECES)) + text[at + self.below(2) :]
        self.text = text
        self.optimize = self.pick((False, False, True, "optimal", self.path(count)))

    def operand(self):
        word = [self.pick(LETTERS) for _ in range(self.pick((0, 1, 1, 2, 2, 2, 3, 4)))]
        shape = [self.extents[letter] for letter in word]
        if self.random() < 0.25:
            at = self.below(len(word) + 1)
            word.insert(at, "...")
            shape[at:at] = self.stack[self.below(3) :]
        shape = [self.pick((1, 1, 1, 5)) if self.random() < 0.04 else n for n in shape]
        dtype = self.pick(("int64", "int64", "int64", "int8", "uint32", "bool"))
        return "".join(word), values(dtype, shape[::-1], "whole", self.below(1000)).T

    def path(self, count):
        steps = [tuple(self.rng.sample(range(left), 2)) for left in range(count, 1, -1)]
        return ["einsum_path", *(steps or [(0,)])]

    def run(self):
        try:
            want = numpy.einsum(self.text, *self.operands)
        except ValueError:
            want = None
        try:
            got = np.einsum(self.text, *map(np.asarray, self.operands), optimize=self.optimize)
        except ValueError as error:
            # NumPy takes an extent of 0 for one that it has not met yet.
            is_missed = "unequal axes" in str(error) and any(x.size == 0 for x in self.operands)
            assert want is None or is_missed, error
            return "refused"
        assert want is not None, "NumPy refuses it"
        check(got, want, want.dtype)
        return "computed"

    def __str__(self):
        operands = ", ".join(f"{x.dtype}{x.shape}" for x in self.operands)
        return f"einsum({self.text!r}, {operands}, optimize={self.optimize})"
