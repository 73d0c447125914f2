"""Usage: python to_gguf.py REPOSITORY FILE

Downloads a SmolLM2 model from huggingface.co and writes it as GGUF, with its weights unchanged.
llama.cpp's own converter reads every architecture, but it needs PyTorch and is in no package.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def interleave_halves(weights: NDArray[np.uint16], heads: int) -> NDArray[np.uint16]:
    """Rotary embedding pairs row i of a head with row i + half in Transformers, and adjacent rows in llama.cpp."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_tensors(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with SafetensorsLocal(folder / "model.safetensors") as tensors:
        for source, tensor in tensors.items():
            name = names.get_name(source, try_suffixes=[".weight"])
            if name is None or tensor.dtype != "BF16":
                sys.exit(f"{source} ({tensor.dtype}) is not a bfloat16 tensor of a Llama model.")
            bits = tensor.mmap_bytes().view(np.uint16).reshape(tensor.shape)
            if name.endswith("attn_q.weight"):
                bits = interleave_halves(bits, config["num_attention_heads"])
            if name.endswith("attn_k.weight"):
                bits = interleave_halves(bits, config["num_key_value_heads"])
            if bits.ndim == 1:
                # llama.cpp wants norms as float32, of which a bfloat16 is the upper half.
                writer.add_tensor(name, (bits.astype(np.uint32) << 16).view(np.float32))
            else:
                writer.add_tensor(name, bits, raw_dtype=gguf.GGMLQuantizationType.BF16)


def convert(repository: str, file: str) -> None:
    folder = Path(snapshot_download(repository, allow_patterns=FILES))
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_name(repository)
    add_architecture(writer, config)
    add_tokenizer(writer, folder)
    add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])
