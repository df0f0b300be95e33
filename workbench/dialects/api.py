"""`Api`, which says how one dialect's API is called by probes, by generated code and through capture."""

import re
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import ClassVar, NamedTuple
from urllib.parse import quote

from workbench.core.endpoint import Auth, Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.request import Request
from workbench.core.tree import Json, JsonObject, JsonPath, drop, get, place, put
from workbench.dialects.registry import FORMATS

GATEWAY_SWITCHES = (
    *("web_search_options", "search_parameters", "enable_search", "data_sources", "plugins.*", "preset"),
    *(f"venice_parameters.enable_{name}" for name in ("web_search", "web_scraping", "x_search")),
)
"""The fields with which gateways start billed work, in whichever dialect they take."""
_SMALLEST_LIMIT_ON_OPENAI = 16


class PythonSdk(NamedTuple):
    """A client that sends a body as it is given."""

    package: str
    client: str
    resource: str
    arguments: tuple[str, ...]
    """The fields that every recent version takes as arguments. The others go in `extra_body`."""


class ServerToolFacts(NamedTuple):
    """How a request asks for tools that the provider runs. The paths are those of `values.values_at`."""

    tools: tuple[str, ...]
    """The paths of tool definitions."""
    client_types: str
    """A pattern for the tools that the caller runs. Every other type, known or not, is the provider's."""
    typed_by_key: bool = False
    """Whether a tool's type is its key, as in `{"googleSearch": {}}`."""
    free_when_idle: str = ""
    """A pattern for the provider's tools that cost only their definition until the model calls them."""
    switches: tuple[str, ...] = ()
    """The paths of other fields that start billed work."""
    no_tools: Json = None
    """The `tool_choice` that forbids every call."""
    obeyed_by: tuple[str, ...] = ()
    """The providers that document what `no_tools` does to their cache."""


class OutgoingRequest:
    """A request that a probe is about to send, with a list of the changes that were made to it."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.changes: list[str] = []

    def get(self, *path: str | int) -> Json:
        return get(self.request.body, path)

    def set(self, path: JsonPath, value: Json, listed_as: str = "") -> None:
        if self.get(*path) != value:
            self.request = replace(self.request, body=put(self.request.body, path, value))
            self.changes.append(
                listed_as or f"{place(path)} set to {str(value).lower() if isinstance(value, bool) else value}"
            )

    def remove(self, *path: str) -> None:
        if self.get(*path) is not None:
            self.request = replace(self.request, body=drop(self.request.body, path))
            self.changes.append(f"no {place(path)}")

    def set_header(self, name: str, value: str) -> None:
        if self.request.headers.get(name) != value:
            self.request = replace(self.request, headers={**self.request.headers, name: value})
            self.changes.append(f"the header {name} set to {value}")

    def remove_header(self, name: str) -> None:
        """Lists no change, because the header's value moves into the body, and that is listed."""
        headers = {key: value for key, value in self.request.headers.items() if key != name}
        self.request = replace(self.request, headers=headers)


class Api:
    """The defaults post the body, with its model in it, to one fixed path with a bearer token."""

    # Addresses and keys

    path: ClassVar[str]
    """The path from the base URL. A dialect that has the model in its URL overrides the methods that use this."""
    sdk: ClassVar[PythonSdk | None] = None
    """The client that probes and generated Python use. Without one, they post the body themselves."""
    client_headers: ClassVar[Mapping[str, str]] = {}
    """The headers that a probe adds to every call."""
    telltale_headers: ClassVar[tuple[str, ...]] = ()
    """The headers that show a call to be from this dialect's SDK, whatever its path."""
    base_url_variable: ClassVar[str | None] = None
    """The environment variable that points this dialect's SDK at the capture proxy."""
    sdk_base_path: ClassVar[str] = ""
    """What the SDK expects at the end of its base URL. An SDK that adds the version itself expects nothing."""
    sdk_version: ClassVar[str] = ""
    """The version that the provider's SDK adds to its base URL. Other SDKs expect it there already."""
    version_path: ClassVar[str] = ""
    """What a probe puts between a bare base URL and its own path, unless the URL ends in `version_pattern`."""
    version_pattern: ClassVar[str | None] = None

    def version_in(self, base_url: str) -> str:
        found = re.search(self.version_pattern, base_url) if self.version_pattern else None
        return found[0] if found else ""

    def key_headers(self, auth: Auth, provider: str | None) -> dict[str, str]:
        """Returns each header that carries the key, with what goes before the key. Generated code sends the first."""
        return {"Authorization": "Bearer "}

    # Generated code

    model_in_url: ClassVar[Container[Auth]] = ()
    """The ways of signing in with which the URL, and not the body, names the model."""

    def code_request(self, request: Request, auth: Auth) -> Request:
        """Returns the request with what describes the call, such as its beta flags, where the API reads it."""
        return request

    def code_path(self, request: Request, auth: Auth) -> str:
        return self.path

    def code_headers(self, request: Request, auth: Auth, provider: str) -> dict[str, str]:
        """Returns the headers that generated code must send unless the request has its own."""
        return {}

    def code_body(self, body: JsonObject, request: Request, auth: Auth) -> JsonObject:
        """Returns the body with or without its model, as the API wants it."""
        key = request.dialect.model_key
        if auth in self.model_in_url:
            return _without_model(body, request)
        return body if key in body or not request.model_id else {key: request.model_id, **body}

    # Probes

    server_tools: ClassVar[ServerToolFacts] = ServerToolFacts(
        ("tools.*",), "function|custom", switches=GATEWAY_SWITCHES
    )
    takes_gateway_plugins: ClassVar[bool] = True
    """Whether a probe may switch OpenRouter's plugins off in this dialect."""
    budget_paths: ClassVar[tuple[JsonPath, ...]] = (("thinking", "budget_tokens"), ("reasoning", "max_tokens"))
    """The places of a thinking budget that the output limit must exceed."""
    extra_output_paths: ClassVar[tuple[JsonPath, ...]] = ()
    """The places of a thinking budget that may be billed on top of the output limit."""
    choice_count_paths: ClassVar[tuple[JsonPath, ...]] = (("n",),)
    diagnostics_path: ClassVar[JsonPath | None] = None
    """Where the id of an earlier reply goes, to ask the dialect's own provider why the cache missed."""
    first_call_asks_for_diagnostics: ClassVar[bool] = False
    """Whether the provider keeps nothing to compare with unless the earlier call asked too, with null."""
    counted_keys: ClassVar[tuple[str, ...]] = ()
    """The fields that the counting endpoint accepts. There are none if the API has no such endpoint."""
    count_path: ClassVar[str] = ""
    count_key: ClassVar[str] = "input_tokens"
    """The field of the counting endpoint's answer."""

    def probe_path(self, request: Request, endpoint: Endpoint) -> str:
        return self.path

    def probe_body(self, request: Request) -> JsonObject:
        return request.body if FORMATS[request.dialect].model_in_body else _without_model(request.body, request)

    def count_call(self, request: Request, endpoint: Endpoint) -> tuple[str, JsonObject]:
        """Returns the path and the body that ask the counting endpoint for the size of a request."""
        return self.count_path, {key: value for key, value in request.body.items() if key in self.counted_keys}

    def is_count(self, path: str) -> bool:
        """Says whether a call to this path only asks for a count of tokens."""
        return bool(self.count_path) and path.rstrip("/").endswith("/" + self.count_path.rpartition("/")[2])

    def generates(self, path: str) -> bool:
        """Says whether a call to this path, at which the dialect is spoken, runs the model."""
        return not self.is_count(path)

    def adapt(self, outgoing: OutgoingRequest, endpoint: Endpoint) -> None:
        """Moves what describes the call, such as the version of the API, to where this endpoint reads it."""

    def ask_for_stream(self, outgoing: OutgoingRequest, endpoint: Endpoint) -> None:
        """Asks for a stream that reports its usage, so that the first token can be timed."""
        outgoing.set(("stream",), True)

    def smallest_limit(self, model: str) -> int:
        return 1 if "claude" in model else _SMALLEST_LIMIT_ON_OPENAI

    def prewarm_setting(self, provider: str | None, cache_option: JsonPath | None) -> tuple[JsonPath, Json] | None:
        """Returns the place and the value of the setting that writes the cache and generates nothing.

        `cache_option` is the place of the switch that the model's cache has for that, if it has one.
        """
        return None

    def stores_calls(self, provider: str | None) -> bool:
        """Says whether the provider may keep a call unless `store` is false."""
        return False


def _without_model(body: JsonObject, request: Request) -> JsonObject:
    return {key: value for key, value in body.items() if key not in request.dialect.model_keys}


def bedrock_model_path(request: Request) -> str:
    return f"/model/{quote(_model_for_url(request), safe='', errors='replace')}"


def google_model_path(request: Request) -> str:
    return f"/models/{quote(_model_for_url(request).rpartition('models/')[2], safe='@', errors='replace')}"


def _model_for_url(request: Request) -> str:
    """The callers quote the model as one segment, so that no file can steer a key to another path."""
    model = request.named_model or request.model or ""
    if not model.strip("."):
        raise WorkbenchError("the request names no model, and its URL needs one: choose a model")
    return model
