"""The worst that one call can cost, and what it could do besides."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from workbench.cache.prices import price_for
from workbench.cache.prompt import Prompt
from workbench.cache.rulebook import rules_for
from workbench.core.block import Block, Form, Kind, Section
from workbench.core.endpoint import Endpoint
from workbench.core.request import Dialect
from workbench.core.rules import Rules
from workbench.core.tree import get
from workbench.probe.output_limit import most_output

# `Counts.error` covers most prompts, and a cap has to cover the rest too.
_ERRORS_ALLOWED = 2
_UNSEEN_TOKENS = 64
_LONGEST_REFERENCE = 2048
_CLIENT_TOOLS = ("function", "custom", "namespace", "bash", "text_editor", "memory", "computer", "shell")
_SERVER_SWITCHES = (
    ("mcp_servers",),
    ("web_search_options",),
    ("search_parameters",),
    ("plugins",),
    ("venice_parameters", "enable_web_search"),
)


def ceiling(prompt: Prompt, endpoint: Endpoint, time: datetime | None = None, scale: float = 1) -> float | None:
    """Every token written, the estimate at its worst, and all the output allowed. None when there is no bound.

    `scale` is by how much earlier replies have exceeded their estimates.
    """
    if endpoint.simulated:
        return 0
    if why_unknown(prompt, endpoint):
        return None
    size = max(prompt.tokens * max(1, scale), prompt.counts.uncorrected or 0)
    tokens = round(size * (1 + _ERRORS_ALLOWED * prompt.counts.error)) + _UNSEEN_TOKENS
    lifetimes = [prompt.lifetime, *[point.lifetime for point in prompt.breakpoints]]
    long_lived = any(lifetime != prompt.rules.lifetimes[0] for lifetime in lifetimes)
    costs = [
        tokens * max(price.input, price.write, price.write_long if long_lived else 0)
        + most_output(prompt.request) * price.output
        for rules in _billed_as(prompt)
        if (price := price_for(rules, tokens, prompt.request, time))
    ]
    return max(costs) / 1_000_000


def why_unknown(prompt: Prompt, endpoint: Endpoint) -> str | None:
    rules = prompt.rules
    # A file may say that its model is local, and so free. Only the endpoint can say that of a remote host.
    claims_free = rules.provider == "local" and endpoint.remote and endpoint.provider != "local"
    if claims_free or price_for(rules) is None:
        return f"No price is known for {prompt.request.model_id or 'this model'} at {endpoint.host}."
    if rules.provider == "local":
        return None
    if prompt.unknown_state:
        return f"{prompt.unknown_state[0]} So its cost has no known bound."
    if any(map(_is_fetched, prompt.outline.blocks)):
        return "The request points to a document whose size is not known here, so its cost has no known bound."
    return None


def side_effects(prompt: Prompt) -> Iterator[str]:
    outline, body = prompt.outline, prompt.request.body
    tools = [outline.blocks[index] for index in outline.section(Section.TOOLS)]
    names = [block.name for block in tools if _runs_on_server(block, prompt.request.dialect)]
    names += [path[-1] for path in _SERVER_SWITCHES if get(body, path) not in (None, False, "off", [])]
    if str(body.get("model")).endswith(":online"):
        names.append(":online")
    if names:
        listed = ", ".join(dict.fromkeys(names))
        yield f"The provider itself runs {listed}: that could act on your behalf and add cost beyond the cap."
    if body.get("conversation"):
        yield "Each call will be added to the stored conversation that the request names."


def _billed_as(prompt: Prompt) -> list[Rules]:
    """The bill follows the model in the body, whichever rules were chosen for it."""
    return [prompt.rules, rules_for(replace(prompt.request, model=None))]


def _runs_on_server(block: Block, dialect: Dialect) -> bool:
    if dialect is Dialect.GEMINI:
        return not get(block.value, ("name",))
    if dialect is Dialect.BEDROCK_CONVERSE:
        return get(block.value, ("systemTool",)) is not None
    if str(get(block.value, ("environment", "type"))).startswith("container"):
        return True
    return not str(get(block.value, ("type",)) or "function").startswith(_CLIENT_TOOLS)


def _is_fetched(block: Block) -> bool:
    """A URL or a file id stands for a document. An image needs no such care: providers shrink it."""
    if block.kind in (Kind.TEXT, Kind.TOOL):
        return False
    return any(
        field.form is Form.FILE and len(field.value) < _LONGEST_REFERENCE and field.name.endswith(("url", "uri", "_id"))
        for field in block.fields
    )
