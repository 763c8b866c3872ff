"""The GPT-2 example."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from arrax import np, npx
from harness import check

EXAMPLE = Path(__file__).parents[1] / "examples" / "gpt2.py"
Gpt2 = runpy.run_path(str(EXAMPLE))["Gpt2"]


@pytest.fixture
def tiny(tmp_path):
    config = {"n_head": 2, "n_positions": 6, "n_layer": 1, "n_embd": 8, "eos_token_id": -1}
    (tmp_path / "config.json").write_text(json.dumps({**config, "layer_norm_epsilon": 1e-5}))
    shapes = {"wte": (50, 8), "wpe": (6, 8), "ln_f": (8,), "h.0.ln_1": (8,), "h.0.ln_2": (8,)}
    shapes |= {"h.0.attn.c_attn": (8, 24), "h.0.attn.c_proj": (8, 8)}
    shapes |= {"h.0.mlp.c_fc": (8, 32), "h.0.mlp.c_proj": (32, 8)}
    draw, weights = np.random.default_rng(0).standard_normal, {}
    for name, shape in shapes.items():
        weights[f"transformer.{name}.weight"] = draw(shape, "float32") / 3
        weights[f"transformer.{name}.bias"] = draw(shape[-1], "float32")
    npx.save(tmp_path / "model.safetensors", weights)
    return tmp_path


def test_reading_in_pieces_equals_reading_at_once(tiny):
    model, whole = Gpt2(tiny), Gpt2(tiny).read([3, 1, 4, 1, 5])
    pieces = [model.read(piece) for piece in ([3, 1], [4], [1, 5])]
    check(np.concatenate(pieces), whole, "float32", atol=1e-5)


def test_generation_stops_when_the_context_is_full(tiny):
    tokens = list(Gpt2(tiny).generate([3, 1, 4], 10, temperature=0))
    assert tokens == Gpt2(tiny).read([3, 1, 4, *tokens[:3]])[2:].argmax(-1).tolist()


def test_distilgpt2_matches_transformers(is_full):
    if not is_full:
        pytest.skip("downloads the model")
    transformers, name = pytest.importorskip("transformers"), "distilbert/distilgpt2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    theirs = transformers.AutoModelForCausalLM.from_pretrained(name)
    prompt = "Arrays are the common language of numerical programs, and"
    tokens = tokenizer(prompt, return_tensors="pt").input_ids
    folder = Path(transformers.utils.cached_file(name, "model.safetensors")).parent
    logits = theirs(tokens).logits[0].detach().numpy()
    check(Gpt2(folder).read(tokens[0].tolist()), logits, "float32", atol=1e-3)

    command = [sys.executable, EXAMPLE, prompt, "--temperature", "0", "--tokens", "12"]
    expected = tokenizer.decode(theirs.generate(tokens, max_new_tokens=12, do_sample=False)[0])
    assert subprocess.check_output(command, text=True) == expected + "\n"
