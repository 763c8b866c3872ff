"""GPT-2 in plain `np`: loads a safetensors checkpoint and continues a text.

It needs `pip install huggingface_hub tokenizers`, and downloads the model (350 MB) once.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from arrax import np, npx


class Gpt2:
    """The model, with the keys and values of the tokens that it has read so far."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text("utf-8"))
        self.heads, self.context = config["n_head"], config["n_positions"]
        self.eps, self.end = config["layer_norm_epsilon"], config["eos_token_id"]
        stored: dict[str, np.ndarray] = npx.load(folder / "model.safetensors")
        self.weights = {name.removeprefix("transformer."): x for name, x in stored.items()}
        shape = config["n_layer"], 2, self.heads, self.context, config["n_embd"] // self.heads
        self.cache, self.length = np.zeros(shape, "float32"), 0

    def dense(self, x: np.ndarray, name: str) -> np.ndarray:
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def norm(self, x: np.ndarray, name: str) -> np.ndarray:
        scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + self.eps)
        return scaled * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def attend(self, x: np.ndarray, layer: int) -> np.ndarray:
        start, stop = self.length, self.length + len(x)
        mixed = self.dense(x, f"h.{layer}.attn.c_attn").reshape(len(x), 3, self.heads, -1)
        mixed = mixed.transpose(1, 2, 0, 3)
        self.cache[layer, :, :, start:stop] = mixed[1:]
        keys, values = self.cache[layer, :, :, :stop]
        is_past = np.arange(stop) <= np.arange(start, stop)[:, None]
        heads = npx.attention(mixed[0], keys, values, mask=is_past)
        return self.dense(heads.swapaxes(0, 1).reshape(x.shape), f"h.{layer}.attn.c_proj")

    def read(self, tokens: list[int]) -> np.ndarray:
        """Reads further tokens, and gives for each the logits of the one after it."""
        start, stop = self.length, self.length + len(tokens)
        if stop > self.context:
            raise ValueError(f"{stop} tokens are more than the model's {self.context}")
        x = self.weights["wte.weight"][tokens] + self.weights["wpe.weight"][start:stop]
        for layer in range(len(self.cache)):
            x = x + self.attend(self.norm(x, f"h.{layer}.ln_1"), layer)
            wide = self.dense(self.norm(x, f"h.{layer}.ln_2"), f"h.{layer}.mlp.c_fc")
            x = x + self.dense(npx.gelu(wide, approximate="tanh"), f"h.{layer}.mlp.c_proj")
        self.length = stop
        return self.norm(x, "ln_f") @ self.weights["wte.weight"].T

    def generate(self, tokens: list[int], count: int, temperature: float) -> Iterator[int]:
        """Draws each token from the 40 likeliest. A temperature of 0 takes the likeliest."""
        tokens = tokens or [self.end]
        for _ in range(count):
            logits, candidates = npx.topk(self.read(tokens)[-1], k=40, ret_typ="both")
            noisy = logits + temperature * np.random.gumbel(size=len(logits))
            tokens = [int(candidates[noisy.argmax()])]
            if tokens == [self.end]:
                return
            yield tokens[0]
            if self.length == self.context:
                return


def main() -> None:
    from huggingface_hub import snapshot_download
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The best thing about arrays is")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--tokens", type=int, default=40, help="how many to add")
    parser.add_argument("--temperature", type=float, default=0.8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    folder = Path(options.model)
    if not folder.is_dir():
        files = ["config.json", "model.safetensors", "tokenizer.json"]
        folder = Path(snapshot_download(options.model, allow_patterns=files))
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokens = tokenizer.encode(options.prompt).ids
    np.random.seed(options.seed)
    try:
        tokens += list(Gpt2(folder).generate(tokens, options.tokens, options.temperature))
    except ValueError as error:
        sys.exit(str(error))
    print(tokenizer.decode(tokens))


if __name__ == "__main__":
    main()
