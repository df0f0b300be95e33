"""The worst that one call can cost, and what it could do besides."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from workbench.cache.prices import MILLION, price_for
from workbench.cache.prompt import Prompt
from workbench.cache.rulebook import rules_for
from workbench.core.block import Block, Section
from workbench.core.endpoint import Endpoint
from workbench.core.request import Dialect
from workbench.core.rules import Rules
from workbench.core.tree import get
from workbench.probe.output_limit import most_output
from workbench.probe.worst_size import has_unknown_size, most_tokens

_CLIENT_TOOLS = ("function", "custom", "namespace", "bash", "text_editor", "memory", "computer", "shell")
_SERVER_SWITCHES = (
    ("mcp_servers",),
    ("web_search_options",),
    ("search_parameters",),
    ("plugins",),
    ("venice_parameters", "enable_web_search"),
)


def ceiling(prompt: Prompt, endpoint: Endpoint, time: datetime | None = None, scale: float = 1) -> float:
    """Every token written, the estimate at its worst, and all the output allowed.

    It counts what can be priced: `why_unknown` says when there is more.
    """
    if endpoint.simulated:
        return 0
    tokens = most_tokens(prompt, scale)
    lifetimes = [prompt.lifetime, *[point.lifetime for point in prompt.breakpoints]]
    long_lived = any(lifetime != prompt.rules.lifetimes[0] for lifetime in lifetimes)
    costs = [
        tokens * max(price.input, price.write, price.write_long if long_lived else 0)
        + most_output(prompt.request) * price.output
        for rules in (prompt.rules, _named_rules(prompt))
        if (price := price_for(rules, tokens, prompt.request, time))
    ]
    return max(costs, default=0) / MILLION


def why_unknown(prompt: Prompt, endpoint: Endpoint) -> str | None:
    rules = prompt.rules
    # A file may say that its model is local, and so free. Only the endpoint can say that of a remote host.
    claims_free = rules.provider == "local" and endpoint.remote and endpoint.provider != "local"
    if claims_free or price_for(rules) is None:
        return f"No price is known for {prompt.request.model_id or 'this model'} at {endpoint.host}."
    if rules.provider == "local":
        return None
    if prompt.unknown_state:
        return f"{prompt.unknown_state[0]} So its cost has no bound."
    if any(map(has_unknown_size, prompt.outline.blocks)):
        return "The request has a file or a stored item whose tokens cannot be counted here, so its cost has no bound."
    if get(prompt.request.body, ("models",)):
        return "The request names other models to fall back on, so its price is not known."
    if rules.provider == "xai" and "non-reasoning" not in rules.model:
        return "xAI counts reasoning apart from the reply, so the output limit may not bound its cost."
    return None


def other_model(prompt: Prompt) -> str | None:
    """A sentence, where the rules that were chosen are not those of the model that will answer."""
    named = _named_rules(prompt)
    if named.provider == "local" or named.model == prompt.rules.model or price_for(named) is None:
        return None
    return f"The body names {named.model}, so that is what is called. The figures are for {prompt.rules.model}."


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


def _named_rules(prompt: Prompt) -> Rules:
    """The bill follows the model in the body, whichever rules were chosen for it."""
    return rules_for(replace(prompt.request, model=None))


def _runs_on_server(block: Block, dialect: Dialect) -> bool:
    if dialect is Dialect.GEMINI:
        return not get(block.value, ("name",))
    if dialect is Dialect.BEDROCK_CONVERSE:
        return get(block.value, ("systemTool",)) is not None
    if str(get(block.value, ("environment", "type"))).startswith("container"):
        return True
    return not str(get(block.value, ("type",)) or "function").startswith(_CLIENT_TOOLS)
