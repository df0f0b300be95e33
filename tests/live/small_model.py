"""Fetches a small chat model and writes it as GGUF, which is all that llama.cpp reads."""

import json

import gguf
import ml_dtypes  # noqa: F401  Teaches numpy bfloat16, in which the weights are stored.
import numpy
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
_SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_WEIGHTS = "model.safetensors"


def write_model(target, downloads):
    snapshot_download(REPOSITORY, local_dir=downloads, allow_patterns=[*_SETTINGS, _WEIGHTS])
    config, tokenizer, chat = (json.loads((downloads / name).read_bytes()) for name in _SETTINGS)
    writer = gguf.GGUFWriter(target, arch="llama")
    _describe_network(writer, config)
    _describe_vocabulary(writer, tokenizer, config)
    writer.add_chat_template(chat["chat_template"])
    _add_weights(writer, load_file(downloads / _WEIGHTS), config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_network(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_vocabulary(writer, tokenizer, config):
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    control = {token["id"] for token in tokenizer["added_tokens"]}
    numbers = range(len(by_id))
    # llama.cpp's names for byte-level BPE, and for this family's way of cutting text into words.
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in numbers])
    writer.add_token_types([gguf.TokenType.CONTROL if each in control else gguf.TokenType.NORMAL for each in numbers])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def _add_weights(writer, weights, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in weights.items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            tensor = tensor[_rotary_order(len(tensor), head_size)]
        # llama.cpp wants the norms, which are the only vectors, in full precision.
        precision = numpy.float32 if tensor.ndim == 1 else numpy.float16
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), tensor.astype(precision))


def _rotary_order(rows, head_size):
    """Hugging Face rotates a row of a head with the one half a head further on; llama.cpp, with its neighbour."""
    half = head_size // 2
    return [
        row for head in range(0, rows, head_size) for first in range(head, head + half) for row in (first, first + half)
    ]
