"""Downloads a SmolLM2, SmolLM3 or Granite model from the model hub, and writes it as GGUF with an Ollama Modelfile.

usage: gguf_from_hub.py REPOSITORY OUTPUT
"""

import json
import os
import shutil
import sys
import tempfile
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import numpy as np
from modelfile import modelfile
from numpy.typing import NDArray

Weights = NDArray[np.float32]


class Family(NamedTuple):
    architecture: gguf.MODEL_ARCH
    pre_tokenizer: str
    quantization: str = "Q4_0"
    call_start: str = "<tool_call>\n"
    call_end: str = "\n</tool_call>"


# By the hub's model_type. SmolLM2 is too small to bear 4 bits.
FAMILIES = {
    "llama": Family(gguf.MODEL_ARCH.LLAMA, "smollm", "Q8_0"),
    "smollm3": Family(gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
    "granite": Family(gguf.MODEL_ARCH.GRANITE, "refact", call_start="<|tool_call|>[", call_end="]"),
}


def download(repository: str, name: str, folder: Path) -> Path:
    url = f"{os.environ.get('HF_ENDPOINT', 'https://huggingface.co')}/{repository}/resolve/main/{name}"
    with urllib.request.urlopen(url, timeout=300) as reply, (folder / name).open("wb") as file:
        shutil.copyfileobj(reply, file)
    return folder / name


def download_weights(repository: str, folder: Path) -> list[Path]:
    try:
        index = json.loads(download(repository, "model.safetensors.index.json", folder).read_bytes())
    except urllib.error.HTTPError:  # a small model has one file, and no index
        return [download(repository, "model.safetensors", folder)]
    return [download(repository, shard, folder) for shard in sorted(set(index["weight_map"].values()))]


def download_template(repository: str, folder: Path) -> str:
    settings = json.loads(download(repository, "tokenizer_config.json", folder).read_bytes())
    return settings.get("chat_template") or download(repository, "chat_template.jinja", folder).read_text("utf-8")


def tensors(path: Path) -> Iterator[tuple[str, Weights]]:
    data = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name == "__metadata__":
            continue
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}; only BF16 weights are converted")
        begin, end = entry["data_offsets"]
        halves = data[start + begin : start + end].view(np.uint16)
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def interleave(weights: Weights, heads: int) -> Weights:
    """The hub's layout rotates the two halves of a head; llama.cpp rotates neighbouring pairs."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def write_shape(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    if config["model_type"] == "granite":
        out.add_attention_scale(config["attention_multiplier"])
        out.add_embedding_scale(config["embedding_multiplier"])
        out.add_residual_scale(config["residual_multiplier"])
        out.add_logit_scale(config["logits_scaling"])


def write_tokenizer(out: gguf.GGUFWriter, tokenizer: dict[str, Any], pre_tokenizer: str) -> None:
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    # A server leaves control tokens out of a reply, so the marker that opens a call must not be one.
    kinds = {
        token["content"]: gguf.TokenType.CONTROL
        if token["special"] and "tool_call" not in token["content"]
        else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(pre_tokenizer)
    out.add_token_list(tokens)
    out.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    out.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    out.add_add_bos_token(False)


def convert(config: dict[str, Any], tokenizer: dict[str, Any], shards: list[Path], output: Path) -> None:
    family = FAMILIES[config["model_type"]]
    out = gguf.GGUFWriter(output, gguf.MODEL_ARCH_NAMES[family.architecture])
    out.add_file_type(gguf.LlamaFileType[f"MOSTLY_{family.quantization}"])
    write_shape(out, config)
    write_tokenizer(out, tokenizer, family.pre_tokenizer)
    names = gguf.get_tensor_name_map(family.architecture, config["num_hidden_layers"])
    for source, weights in (tensor for shard in shards for tensor in tensors(shard)):
        target = names.get_name(source, try_suffixes=(".weight",))
        if target is None:
            sys.exit(f"{source} is not a tensor of this architecture")
        if ".q_proj." in source:
            weights = interleave(weights, config["num_attention_heads"])
        elif ".k_proj." in source:
            weights = interleave(weights, config["num_key_value_heads"])
        if weights.ndim == 1:
            out.add_tensor(target, weights)
        else:
            # The embeddings are the output layer too, which loses most at 4 bits.
            kind = gguf.GGMLQuantizationType["Q8_0" if "embed" in source else family.quantization]
            out.add_tensor(target, gguf.quants.quantize(weights, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def main(repository: str, output: Path) -> None:
    with tempfile.TemporaryDirectory(dir=output.parent) as temporary:
        folder = Path(temporary)
        config = json.loads(download(repository, "config.json", folder).read_bytes())
        tokenizer = json.loads(download(repository, "tokenizer.json", folder).read_bytes())
        family, template = FAMILIES[config["model_type"]], download_template(repository, folder)
        convert(config, tokenizer, download_weights(repository, folder), folder / "model.gguf")
        (folder / "model.gguf").replace(output)
    text = modelfile(f"./{output.name}", template, family.call_start, family.call_end)
    output.with_suffix(".Modelfile").write_text(text, "utf-8")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
