"""MXNet's string parameters: a sound call with a few things changed, from Python or from C."""

import functools

from arrax import _core, autograd, np
from libmxnet import binding
from libmxnet.cases import CASES

from fuzz import unusual
from fuzz.campaign import REFUSALS, Trial

ROWS = {name: row for row in _core.MXNetOperator.all() for name in row.names}
WORDS = sorted({str(value) for case in CASES for value in case.parameters.values()})
WORDS += [*binding.DTYPES, "cpu(0)", "cpu(99999999999)", "gpu(-1)", "csr", "row_sparse"]


@functools.cache
def library():
    return binding.Library(binding.OURS) if binding.OURS.exists() else None


def changed_call(trial):
    """The name, the inputs and the parameters of a call that is nearly right."""
    name, inputs, parameters, _ = trial.pick(CASES)
    inputs, parameters = list(inputs), {key: str(value) for key, value in parameters.items()}
    if trial.random() < 0.3:
        # Many rows have no recorded case.
        row = ROWS[name := trial.pick(list(ROWS))]
        inputs = [trial.pick(inputs or trial.pick(CASES[:9]).inputs) for _ in row.inputs]
        parameters = {key: unusual.text(trial, WORDS) for key, own in row.parameters if own is None}
    keys = [key for key, _ in ROWS[name].parameters]
    for _ in range(trial.pick((1, 1, 2, 3))):
        if keys and (not inputs or trial.random() < 0.6):
            key = trial.pick(keys)
            parameters[key] = respelled(trial, parameters.get(key, ""))
        elif inputs:
            at = trial.below(len(inputs))
            inputs[at] = unusual.neighbour(trial, inputs[at], binding.DTYPES)
    return name, inputs, parameters


def respelled(trial, text):
    items = text.strip("()").split(",")
    if len(items) > 1 and trial.random() < 0.6:
        items[trial.below(len(items))] = str(unusual.integer(trial))
        return f"({','.join(items)})"
    return unusual.text(trial, WORDS)


class Case(Trial):
    def __init__(self, seed):
        super().__init__(seed)
        self.name, self.inputs, self.parameters = changed_call(self)
        self.is_from_c = self.random() < 0.3

    def run(self):
        return self.from_c() if self.is_from_c and library() else self.from_python()

    def from_python(self):
        inputs, row = [np.array(x) for x in self.inputs], ROWS[self.name]
        for x in inputs[: self.below(3)]:
            if x.dtype.kind == "f":
                x.attach_grad()
        try:
            with autograd.record():
                results = row(inputs, self.parameters, [], self.random() < 0.5)
            assert len(results) == row.output_count(self.parameters), "the count is not as stated"
            for result in results:
                result.asnumpy()
                result.backward(retain_graph=True)
        except (*REFUSALS, RuntimeError):
            return "refused"
        return "computed"

    def from_c(self):
        handles = [library().put(array) for array in self.inputs]
        try:
            handles += library().invoke(self.name, handles, self.parameters)
        except binding.LibraryError as error:
            assert "a fault in arrax" not in str(error), error
            return "refused in C"
        finally:
            for handle in handles:
                library().call("MXNDArrayFree", handle)
        return "computed in C"

    def __str__(self):
        return f"{self.name}({unusual.describe(self.inputs)}, {self.parameters})"
