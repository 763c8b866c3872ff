"""Symbol JSON: exported models with damage, and small graphs of any operators.

A graph that is read must survive being written, and run to the shapes that it infers.
"""

import functools
import json
from pathlib import Path

import numpy
from arrax import np
from arrax._ops import internal
from arrax.gluon import Symbol
from harness.files import mutate

from fuzz.campaign import REFUSALS, Trial
from fuzz.documents import damage
from fuzz.parameters import ROWS, changed_call

FIXTURES = Path(__file__).parents[1] / "data" / "mxnet"
MODELS = ("mlp", "mlp", "lstm", "lstm", "attention_np", "resnet_v2_narrow")


@functools.cache
def model(name):
    saved = numpy.load(FIXTURES / f"{name}.expected.npz")
    shapes = {key: saved[key].shape for key in saved if key.startswith("data")}
    return json.dumps(json.loads((FIXTURES / f"{name}-symbol.json").read_text())), shapes


class Case(Trial):
    def __init__(self, seed):
        super().__init__(seed)
        is_exported = self.random() < 0.3
        graph, self.shapes = self.exported() if is_exported else self.invented()
        for _ in range(self.pick((1, 1, 2) if is_exported else (0, 0, 0, 1))):
            self.damage(graph)
        self.text = json.dumps(graph)
        if self.random() < 0.05:
            noise = numpy.random.default_rng(seed)
            self.text = mutate(noise, self.text.encode()).decode(errors="replace")

    def exported(self):
        text, shapes = model(self.pick(MODELS))
        return json.loads(text), shapes

    def invented(self):
        """Each operator reads new variables, of which some have no shape, or an earlier result."""
        nodes, shapes, results = [], {}, []
        for _ in range(self.pick((1, 1, 2, 3))):
            name, inputs, parameters = changed_call(self)
            entries = []
            for position, array in enumerate(inputs):
                if results and self.random() < (0.7 if position == 0 else 0.1):
                    entries.append([self.pick(results), self.pick((0, 0, 0, 1))])
                    continue
                entries.append([len(nodes), 0])
                nodes.append({"op": "null", "name": f"x{len(nodes)}", "inputs": []})
                if position == 0 or self.random() < 0.7:
                    shapes[nodes[-1]["name"]] = array.shape
            results.append(len(nodes))
            label = f"y{len(nodes)}"
            nodes.append({"op": name, "name": label, "inputs": entries, "attrs": parameters})
        notes = {"mxnet_version": ["int", self.pick((800, 904, 10901))]}
        notes["is_np_shape"] = ["int", self.below(2)]
        return {"nodes": nodes, "heads": [[at, 0] for at in results], "attrs": notes}, shapes

    def damage(self, graph):
        nodes = graph.get("nodes")
        node = self.pick(nodes) if nodes and isinstance(nodes, list) else None
        if not isinstance(node, dict) or self.random() < 0.2:
            damage(self, graph)
        elif self.random() < 0.2:
            node["op"] = self.pick(list(ROWS))
        else:
            damage(self, node)

    def run(self):
        try:
            symbol = Symbol(self.text)
        except ValueError:
            return "refused"
        assert Symbol(symbol.tojson()).tojson() == symbol.tojson()
        try:
            assert len(symbol.get_internals().list_outputs()) >= len(symbol.list_inputs())
            symbol._without_missing_labels([])._differentiable()
            arguments, outputs, states = symbol.infer_shape(**self.shapes)
            names = symbol.list_arguments() + symbol.list_auxiliary_states()
            shapes = dict(zip(names, arguments + states, strict=True))
            if None in [*shapes.values(), *outputs]:
                return "read"
            pairs = zip(symbol.list_inputs(), symbol._input_dtypes(), strict=True)
            inputs = [np.ones(shapes[name], dtype or "float32") for name, dtype in pairs]
            results = internal.call(symbol._function(), inputs)
        except (*REFUSALS, RuntimeError):
            return "read"
        assert [result.shape for result in results] == outputs
        return "run"

    def __str__(self):
        return f"{self.shapes}\n{self.text}"
