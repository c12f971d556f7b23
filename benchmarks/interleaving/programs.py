"""Real programs to measure, each as a checkout with its `devbench.yml`."""

import json
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np

from tests.rig.needs import ROOT

_RIG = ROOT / ".rig/act"
_ROUNDS = 7500
_TOKENS = 40
_WIDTH, _HIDDEN, _VOCABULARY = 256, 768, 64
LAYERS = 10


def google_benchmark(folder, threads, *, work=1.0, sleep_ms=0, reads=0, rounds=_ROUNDS):
    folder.mkdir(parents=True)
    library = shutil.copy(_RIG / "workloads/libbenchmark.so.1", folder)
    planted = [f"-DWORK={work}", f"-DSLEEP_MS={sleep_ms}", f"-DREADS={reads}"]
    source = Path(__file__).with_name("product.cc")
    compiler = ["c++", "-O1", "-pthread", *planted, "-I", _RIG / "conda/include", source, library]
    subprocess.run([*compiler, "-o", folder / "product"], check=True)
    (folder / "data").write_bytes(bytes(range(256)) * (1 << 14))
    args = f"{{data}} {threads} {rounds}"
    keys = {"libraries": ["libbenchmark.so.1"], "resources": {"data": "data"}}
    return _configured(folder, threads, binary="product", args=args, **keys)


def llama_bench(folder, threads, program, *, layers=LAYERS):
    """`program` is a llama-bench that was installed under a prefix, with its libraries."""
    folder.mkdir(parents=True)
    prefix = program.resolve().parents[1]
    linked = subprocess.check_output(["ldd", program], text=True)
    for path in map(Path, (program, *re.findall(r"=> (\S+)", linked))):
        if path.resolve().is_relative_to(prefix):
            (folder / path.name).symlink_to(path.resolve())
    (folder / "model.gguf").write_bytes(_random_model(layers))
    args = f"-m {{model}} -t {threads} -p 0 -n {_TOKENS * threads} -r 1 -o json"
    keys = {"libraries": ["lib*.so*"], "resources": {"model": "model.gguf"}}
    return _configured(folder, threads, binary=program.name, args=args, **keys)


def _configured(folder, threads, **keys):
    keys["cpus"] = sorted(os.sched_getaffinity(0))[:threads]
    ways = {"turns": keys | {"interleave": True}, "plain": keys}
    (folder / "devbench.yml").write_text(json.dumps({"benchmarks": ways, "threshold": "3%"}))
    return folder


def _random_model(layers):
    """A GGUF file of llama's architecture, with random weights in half precision."""
    numbers = {
        "context_length": 512,
        "embedding_length": _WIDTH,
        "feed_forward_length": _HIDDEN,
        "block_count": layers,
        "attention.head_count": 4,
        "vocab_size": _VOCABULARY,
    }
    facts = [_text(f"llama.{key}") + struct.pack("<II", 4, it) for key, it in numbers.items()]
    facts.append(_text("llama.attention.layer_norm_rms_epsilon") + struct.pack("<If", 6, 1e-5))
    for key, value in (("general.architecture", "llama"), ("tokenizer.ggml.model", "no_vocab")):
        facts.append(_text(key) + struct.pack("<I", 8) + _text(value))
    layer = dict.fromkeys(("attn_q", "attn_k", "attn_v", "attn_output"), (_WIDTH, _WIDTH))
    layer |= dict.fromkeys(("attn_norm", "ffn_norm"), (_WIDTH,))
    layer |= dict.fromkeys(("ffn_gate", "ffn_up"), (_WIDTH, _HIDDEN))
    layer["ffn_down"] = _HIDDEN, _WIDTH
    shapes = {"token_embd": (_WIDTH, _VOCABULARY), "output_norm": (_WIDTH,)}
    shapes |= {f"blk.{n}.{name}": shape for n in range(layers) for name, shape in layer.items()}
    head = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(facts)) + b"".join(facts)
    data, random = bytearray(), np.random.default_rng(0)
    for name, shape in shapes.items():
        is_matrix = len(shape) == 2
        head += _text(f"{name}.weight")
        head += struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, is_matrix, len(data))
        data += random.normal(0, 0.02, shape).astype("<f2" if is_matrix else "<f4").tobytes()
    return head + bytes(-len(head) % 32) + data


def _text(text):
    return struct.pack("<Q", len(text)) + text.encode()
