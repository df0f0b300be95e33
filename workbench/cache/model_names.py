"""One name for a model, whichever cloud or gateway spells it, and the provider that a name suggests."""

import re

_REGION = re.compile(r"(?:^|/)(us|eu|apac|jp|au|ca|us-gov|global)\.")
_VENDOR = re.compile(r"^(?:[a-z-]+\.)+(?=[a-z])|^openai-(?=gpt)")
_SUFFIX = re.compile(r"(?:-v\d+)?:.*$|@.*$|-latest$|\[1m\]$|(?<=\d)-v\d$")
_SUGGESTED_PROVIDERS = (
    (re.compile(r"^arn:aws|^bedrock/|^(?:[a-z-]+\.)+[a-z]"), "bedrock"),
    (re.compile(r"^vertex_ai/|claude.*@"), "vertex"),
    (re.compile(r"^azure/"), "azure"),
    (re.compile(r"^(?:models/|gemini/)?gemini"), "gemini"),
    (re.compile(r"/"), "openrouter"),
    (re.compile(r"claude"), "anthropic"),
    (re.compile(r"^(?:gpt-(?!oss)|chatgpt|o\d)"), "openai"),
    (re.compile(r"^deepseek-(?:chat|reasoner|flash|v)[^:]*$"), "deepseek"),
    (re.compile(r"^grok"), "xai"),
    (re.compile(r"^minimax"), "minimax"),
    (re.compile(r"^(?:kimi|moonshot)"), "kimi"),
)


def canonical_name(model_id: str) -> str:
    """`us.anthropic.claude-sonnet-4-5-20250929-v1:0` and `anthropic/claude-sonnet-4.5` are `claude-sonnet-4-5`."""
    name = model_id.strip().lower()
    if "application-inference-profile" in name or "provisioned-model" in name:
        return name
    name = _SUFFIX.sub("", _VENDOR.sub("", name.rpartition("/")[2]))
    if name.startswith("claude"):
        name = re.sub(r"^claude-([4-9](?:-\d)?)-([a-z]+)", r"claude-\2-\1", name.replace(".", "-"))
        # Only Claude 3.5 Sonnet had two snapshots, and so two caches, under one name.
        return name if "3-5-sonnet" in name else re.sub(r"-0$", "", re.sub(r"-\d{8}$", "", name))
    name = re.sub(r"^gpt-([56])(\d)\b", r"gpt-\1.\2", name)
    return "gpt-5.6-sol" if name == "gpt-5.6" else name


def profile_region(model_id: str) -> str:
    """The region of a Bedrock inference profile."""
    found = _REGION.search(model_id.lower())
    return found[1] if found else ""


def suggested_provider(model_id: str) -> str | None:
    return next((provider for pattern, provider in _SUGGESTED_PROVIDERS if pattern.search(model_id.lower())), None)
