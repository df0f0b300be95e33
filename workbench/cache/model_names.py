"""Undoes the ways in which clouds, gateways and frameworks spell a model's name, and guesses its provider from them."""

import re

from workbench.cache.rule_file import built_in_table
from workbench.core.patterns import compiled
from workbench.core.rules import UNKNOWN_HOST

_REGION = compiled(r"(?:^|[/:])(us|eu|apac|jp|au|ca|us-gov|global)\.")
_VENDOR = compiled(r"^(?:[a-z-]+\.)+(?=[a-z])|^openai-(?=gpt)")
_FRAMEWORK = compiled(r"^(?:anthropic|openai|azure|bedrock|google[a-z-]*|openrouter|deepseek|xai):")
# These suffixes name a version or a route of the same model. Other tags, such as Ollama's `:8b`, name another model.
_SUFFIX = compiled(
    r"(?:-v\d+)?:\d+(?::\w+)?$|:(?:thinking|beta|nitro|floor|online|exacto|extended|free)$"
    r"|@.*$|[-:]latest$|\[1m\]$|(?<=\d)-v\d$"
)
_CLAUDE = compiled(r"claude-(?:([a-z]+)-(\d(?:-\d)?)|([4-9](?:-\d)?)-([a-z]+))(?!\d)")
_SUGGESTED_PROVIDERS = (
    (compiled(r"^arn:aws|^bedrock/|^(?:[a-z-]+\.)+[a-z]"), "bedrock"),
    (compiled(r"^vertex_ai/|claude.*@|(?:^|/)publishers/"), "vertex"),
    (compiled(r"^azure/"), "azure"),
    (compiled(r"^(?:models/|gemini/)?gemini"), "gemini"),
    (compiled(r"^xai/"), "xai"),
    (compiled(r"^fireworks_ai/|^accounts/[^/]+/(?:models|routers|deployments)/"), "fireworks"),
    (compiled(r"^groq/"), "groq"),
    (compiled(r"^together_ai/"), "together"),
    (compiled(r"^hosted_vllm/"), "vllm"),
    (compiled(r"^ollama(?:_chat)?/"), "ollama"),
    (compiled(r"^dashscope/|^qwen[\d.]*-(?:coder-|vl-)?(?:max|plus|flash|turbo)[^:/]*$"), "alibaba"),
    (compiled(r"^mistral/|^(?:mi(?:ni)?s|codes|devs|magis)tral-[^:/]*(?:latest|\d{4}|flash|nano)$"), "mistral"),
    (compiled(r"^zai/|^glm-[^:/]*$"), "zai"),
    (compiled(r"/"), "openrouter"),
    (compiled(r"claude"), "anthropic"),
    (compiled(r"^(?:ft:)?(?:gpt-(?!oss)|chatgpt|o\d)"), "openai"),
    (compiled(r"^deepseek-(?:chat|reasoner|flash|v)[^:]*$"), "deepseek"),
    (compiled(r"^grok"), "xai"),
    (compiled(r"^minimax"), "minimax"),
    (compiled(r"^(?:kimi|moonshot)[^:]*$"), "kimi"),
    (compiled(r"^[^:]+:(?:latest|[\d.x]+b\b)"), "local"),
)


def canonical_name(model_id: str) -> str:
    """`us.anthropic.claude-sonnet-4-5-20250929-v1:0` and `anthropic/claude-sonnet-4.5` are `claude-sonnet-4-5`."""
    name = _FRAMEWORK.sub("", model_id.strip().lower())
    if "application-inference-profile" in name or "provisioned-model" in name:
        return name
    if name.startswith("ft:"):
        # A fine-tuned model has its base model's rules, and a cache of its own.
        return name.removeprefix("ft:").replace(":", "-")
    name = _SUFFIX.sub("", _VENDOR.sub("", name.rpartition("/")[2]))
    if "claude" in name:
        return _claude_name(name[name.index("claude") :].replace(".", "-"))
    # Some gateways leave the dot out of a version, as in `gpt-52`.
    name = re.sub(r"^gpt-([5-9])(\d)\b", r"gpt-\1.\2", name)
    for alias, model in built_in_table("aliases.toml").items():
        # A date may follow an alias.
        name = re.sub(rf"^{re.escape(alias)}(?=$|-\d)", model, name)
    return name


def _claude_name(name: str) -> str:
    if found := _CLAUDE.match(name):
        return f"claude-{found[1] or found[4]}-{found[2] or found[3]}".removesuffix("-0")
    # Only Claude 3.5 Sonnet had two snapshots, and so two caches, under one name.
    return name if "3-5-sonnet" in name else re.sub(r"-\d{8}$", "", name)


def profile_region(model_id: str) -> str:
    """Returns the region that the name of a Bedrock inference profile starts with, if any."""
    found = _REGION.search(model_id.lower())
    return found[1] if found else ""


def foundation_id(model_id: str) -> str:
    """Returns the id of the model behind a Bedrock inference profile, or any other id as it is."""
    found = _REGION.search(model_id)
    return model_id[found.end() :] if found else model_id


def suggested_provider(model_id: str) -> str | None:
    name = _FRAMEWORK.sub("", model_id.lower())
    suggested = next((provider for pattern, provider in _SUGGESTED_PROVIDERS if pattern.search(name)), None)
    # OpenRouter's ids have no capitals. A name such as `Qwen/Qwen3-8B` is a repository's, which any host may serve.
    is_repository = suggested == "openrouter" and model_id != model_id.lower() and not name.startswith("openrouter/")
    return UNKNOWN_HOST if is_repository else suggested
