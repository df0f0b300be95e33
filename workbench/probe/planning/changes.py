"""Makes the few changes that a probe needs in a request. Each is named, so that it can be shown beforehand."""

import sys
from contextlib import suppress
from dataclasses import replace

from workbench.cache.estimator import Estimator
from workbench.cache.prompt import Prompt
from workbench.cache.refusals import known_refusals, leaves_prompt_alone, without_field
from workbench.core.block import Kind, Section
from workbench.core.endpoint import Auth, Endpoint
from workbench.core.errors import Refused, WorkbenchError
from workbench.core.layout import Layout
from workbench.core.request import Request
from workbench.core.run import ProbeOptions, ProbeStep
from workbench.core.tree import JsonPath, get, place, put
from workbench.dialects.api import OutgoingRequest
from workbench.dialects.block_edits import add_text, add_tool
from workbench.dialects.registry import FORMATS, api_of
from workbench.dialects.render import with_texts
from workbench.dialects.secrets import without_credentials
from workbench.dialects.server_tools import server_tools
from workbench.dialects.splice import Slot
from workbench.dialects.split import split
from workbench.probe.planning.output_limit import known_provider, limit_paths, smallest_limit, stated_limit
from workbench.probe.planning.worst_cost import idling_choice

_FULL_REPLY_TOKENS = 4096


def _aimed(estimator: Estimator, request: Request, endpoint: Endpoint) -> Request:
    """Returns the request under the endpoint's rules and prices, with no trace of the URL that a file gave it."""
    url = endpoint.url_for(request.dialect)
    model = request.named_model or request.model
    if not model and not endpoint.simulated:
        raise WorkbenchError("the request names no model: choose one (--model)")
    if endpoint.auth is Auth.GOOGLE_CLOUD:
        url += f"/projects/{endpoint.project}/locations/{endpoint.region}"
    # A server on this machine may be a proxy for the request's own provider. Any other host speaks for itself.
    provider = (
        endpoint.provider or estimator.rules_for(replace(request, url=url) if endpoint.remote else request).provider
    )
    return replace(request, provider=provider, model=request.model_id, url=request.url if endpoint.simulated else url)


def drafted(
    estimator: Estimator, step: ProbeStep, endpoint: Endpoint, options: ProbeOptions, token: str | None
) -> OutgoingRequest:
    outgoing = addressed(estimator, step.request, endpoint)
    if token:
        outgoing.request = with_run_token(estimator, outgoing.request, token)
        outgoing.changes.append("a random word at the front so that nothing is cached yet")
    _leave_out_refused(estimator, outgoing)
    _stop_server_tools(estimator, outgoing, endpoint)
    if not (step.prewarm and _prewarm(estimator, outgoing)):
        _limit_output(outgoing, options.full_replies and not step.prewarm)
        api_of(step.request.dialect).ask_for_stream(outgoing, endpoint)
    _leave_nothing_behind(outgoing)
    venice_prompt = ("venice_parameters", "include_venice_system_prompt")
    if outgoing.request.provider == "venice" and outgoing.get(*venice_prompt) is None:
        outgoing.set(venice_prompt, False)
    return outgoing


def addressed(estimator: Estimator, request: Request, endpoint: Endpoint) -> OutgoingRequest:
    """Returns the request with its model and API version where this endpoint wants them."""
    outgoing = OutgoingRequest(_aimed(estimator, request, endpoint))
    if without_credentials(request.body) != request.body:
        endpoint.check_carries_key()
    if model := request.named_model or request.model:
        key = request.dialect.model_key
        body = {name: value for name, value in request.body.items() if name != "modelId" or name == key}
        outgoing.request = replace(outgoing.request, body={**body, key: model})
    api_of(request.dialect).adapt(outgoing, endpoint)
    if not all(value.isascii() and value.isprintable() for value in outgoing.request.headers.values()):
        raise WorkbenchError("one of the request's headers has a character that HTTP cannot carry")
    return outgoing


def diagnostics_path(prompt: Prompt, endpoint: Endpoint) -> JsonPath | None:
    """Says where the earlier reply's id goes. Gateways may refuse the field, and the sandbox has no second opinion."""
    if endpoint.simulated or (endpoint.remote and endpoint.provider is None):
        return None
    dialect = prompt.request.dialect
    path = api_of(dialect).diagnostics_path if prompt.rules.provider == FORMATS[dialect].home_provider else None
    return path if prompt.policy.breakpoint_slots else None


def with_diagnostics(request: Request, path: JsonPath, earlier_id: str | None) -> Request:
    if earlier_id is None and not api_of(request.dialect).first_call_asks_for_diagnostics:
        return request
    return replace(request, body=put(request.body, path, earlier_id))


def cannot_start_cold(estimator: Estimator, request: Request) -> str | None:
    prompt = estimator.prepare(split(request))
    if prompt.bound_until is not None:
        return "the provider refuses any change before its thinking blocks, so nothing can be put at the front"
    if FORMATS[request.dialect].named_cache(request.body):
        return "the start of its prompt is in an explicit cache"
    return None


def with_run_token(estimator: Estimator, request: Request, token: str) -> Request:
    """Adds the token as a tool of its own, so that A and B still differ if only the order of their tools does."""
    layout = Layout.of(split(request))
    prompt = estimator.prepare(layout.outline)
    if any(index not in prompt.unseen for index in layout.outline.section(Section.TOOLS)):
        # Gemini takes no function beside a built-in tool.
        with suppress(Refused):
            layout = add_tool(layout, 0, f"run_{token}", "Never call this.")
        # Other servers may put the system prompt first, or drop the tools.
        if layout.request is not request and prompt.policy.breakpoint_slots:
            return layout.request
    outline, line = layout.outline, f"Run {token}.\n"
    system = outline.section(Section.SYSTEM)
    if system and (first := outline.blocks[system.start]).kind is Kind.TEXT and first.text is not None:
        return with_texts(outline, {system.start: line + first.text}).request
    return add_text(layout, Slot(Section.SYSTEM, system.start), line).request


def _leave_out_refused(estimator: Estimator, outgoing: OutgoingRequest) -> None:
    """Takes out only what the cache does not see. The quote warns of anything else that the model refuses."""
    rules = estimator.rules_for(outgoing.request)
    for refusal in known_refusals(split(outgoing.request), rules) if rules.refuses else ():
        if leaves_prompt_alone(refusal, rules):
            outgoing.request, _ = without_field(outgoing.request, refusal)
            outgoing.changes.append(f"no {place(refusal.path)}")


def _stop_server_tools(estimator: Estimator, outgoing: OutgoingRequest, endpoint: Endpoint) -> None:
    # Sizing a prompt is slow, so it is done only for a request that may have such tools.
    if server_tools(outgoing.request, sys.maxsize) and (
        choice := idling_choice(estimator.prepare(split(outgoing.request)))
    ):
        outgoing.set(("tool_choice",), choice, "tool_choice set to none so that the provider runs no tool")
    plugins = outgoing.get("plugins") or []
    # An OpenRouter account can turn web search on for every request that does not mention it.
    by_default = endpoint.provider == "openrouter" and api_of(outgoing.request.dialect).takes_gateway_plugins
    if not by_default or not isinstance(plugins, list) or ":online" in str(outgoing.get("model")):
        return
    if all(get(plugin, ("id",)) != "web" for plugin in plugins):
        outgoing.set(("plugins",), [*plugins, {"id": "web", "enabled": False}], "the web plugin switched off")


def _limit_output(outgoing: OutgoingRequest, full: bool) -> None:
    request = outgoing.request
    limit, own = smallest_limit(request) + (_FULL_REPLY_TOKENS if full else 0), stated_limit(request)
    for path in limit_paths(request):
        outgoing.set(path, min(limit, own) if own else limit)
    for path in api_of(request.dialect).choice_count_paths:
        if outgoing.get(*path) is not None:
            outgoing.set(path, 1)


def _prewarm(estimator: Estimator, outgoing: OutgoingRequest) -> bool:
    """Returns False where the provider has no pre-warm for this request. The smallest reply then does the same job."""
    request = outgoing.request
    cache_option = estimator.prepare(split(request)).policy.prewarm_path
    if not (setting := api_of(request.dialect).prewarm_setting(request.provider, cache_option)):
        return False
    # A pre-warm that is spelled as an output limit of zero is refused beside some other settings.
    is_limit = setting[0] in FORMATS[request.dialect].limit_paths
    silent = replace(request, body={**put(request.body, *setting), "stream": False})
    if is_limit and estimator.prepare(split(silent)).rejections:
        return False
    outgoing.set(*setting)
    if not is_limit:
        _limit_output(outgoing, full=False)
    outgoing.remove("stream")
    return True


def _leave_nothing_behind(outgoing: OutgoingRequest) -> None:
    if api_of(outgoing.request.dialect).stores_calls(known_provider(outgoing.request)) or outgoing.get("store"):
        outgoing.set(("store",), False)
    outgoing.remove("background")
