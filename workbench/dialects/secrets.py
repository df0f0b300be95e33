"""Which fields of a body hold a secret, and the scrubber that every writer uses.

A secret is replaced with a placeholder where it stands. The body keeps its shape, and generated code can tell what to
read from the environment. Whatever the model reads as text, such as a schema or a tool's arguments, is never changed.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from operator import is_

from workbench.core.block import Outline
from workbench.core.errors import WorkbenchError
from workbench.core.patterns import compiled
from workbench.core.request import Request
from workbench.core.text import common_prefix_length, utf8
from workbench.core.tree import Json, JsonObject, JsonPath
from workbench.dialects.fields import Holds, is_plain_text, snake_case
from workbench.dialects.registry import FORMATS
from workbench.dialects.splice import with_body

REMOVED = "key-removed"
PLACEHOLDER = compiled(rf"{REMOVED}(?:-[0-9a-f]{{8}})?")


# These endings of a field's name cover what gateways and SDKs add, such as LiteLLM's `langfuse_secret_key`.
_SECRET_NAME = compiled(
    r"(?:^|_)(?:api_?key|(?:secret|access|private|virtual|subscription)_key(?:_id)?|secret|password|authorization"
    r"|(?:api|auth|access|bearer|session|refresh|id|ad|hf|oauth|bot|personal|private|github|gitlab|slack)_token"
    r"|connection_string|cookie)$"
)
_ENDINGS = (
    (compiled(r"(?:^|_)(?:headers|cookies|credentials|api_keys|extra_query|default_query)$"), Holds.SECRET),
    (compiled(r"schema$|^properties$"), Holds.PROMPT),
    (compiled(r"(?:api_base|base_url|webhook_url|callback_url|endpoint|proxy)$"), Holds.SERVER),
    (compiled(r"(?:^|_)ur[li]s?$"), Holds.LINK),
)
# An SDK's arguments are often logged as if they were the body. They are no part of it, so they leave no placeholder.
_ARGUMENTS = frozenset({"api_key", "auth_token", "token", "headers", "extra_headers", "extra_query"})
_PUBLIC_HEADERS = frozenset({"accept", "content-type"})

_SCHEME = compiled(r"(?:(?:Bearer|Basic|Token) )?", re.IGNORECASE)
_URL = compiled(r"(\s*\w+://)(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(.*)", re.DOTALL)
_PARAMETER = compiled(r"(?<=[?&#])([^=&#?]*)=([^&#]+)")
# A server's parameter is secret on a hint. A link's needs the whole word, as `keyword` and `author` are evidence.
_HINTS_AT_SECRET = compiled(r"key|token|secret|auth|pass|sig|credential|code", re.IGNORECASE)
_ENDS_IN_SECRET = compiled(
    r"(?:^|_)(?:(?:api|rl)?key|token|secret|sig|signature|credential|password|auth|hm|jwt|pat)_*$"
)
# A link's path names a file, so only two shapes there count as keys: a Telegram bot's token and a JSON Web Token.
_KEY_IN_LINK = compiled(r"(?<=/)bot\d+:[\w-]{30,}|(?<=/)eyJ[\w-]+\.[\w-]+\.[\w-]+")
# People name things with a few short words, versions and dates. Anything else in a server's URL may be a key.
_WORD = r"(?:[A-Z]?[a-z]{1,15}\d{0,2}|v\d{1,2}[a-z]{0,5}\d?|\d{1,4})"
_PLAIN_NAME = compiled(rf"@?{_WORD}(?:[-_.,:]{_WORD}){{0,5}}|.{{0,7}}")
_OPAQUE = compiled(r"[\w.+=-]{16,}")
_ASSIGNMENT = compiled(r"""(?<![\w-])([\w-]+)["']? *[=:] *["']?(?:Bearer )?([\w.+/=-]{16,})""")
_ANY_KEY = "eyJ0.X0X0X0.X0X0"
_BEFORE_KEY = frozenset({"s", "key", "token", "secret"})

_Hide = Callable[[str, bool], str]
"""Takes a secret and whether its placeholder should differ from that of another secret, and gives the placeholder."""


def without_credentials(body: JsonObject) -> JsonObject:
    """Returns the body with a placeholder for each secret. Scrubbing the result again changes nothing."""
    return _scrub_body(body, _scrub_field)


def public_request(request: Request) -> Request:
    """Returns the request with no secret in its body or in the cache that it names."""
    held = request.cached_content
    return replace(request, body=without_credentials(request.body), cached_content=held and without_credentials(held))


def public_outline(outline: Outline) -> Outline:
    """Returns the same blocks with no secret in them, for a report that may quote any part of them."""
    body = without_credentials(outline.request.body)
    return outline if body == outline.request.body else with_body(outline, body)


def holds_secret(request: Request) -> bool:
    return public_request(request) != request


def secrets_in(value: Json, path: JsonPath = ()) -> list[str]:
    """Returns the secrets in a body, or in the part of one that stands at `path`."""
    found: list[str] = []

    def note(secret: str, _distinct: bool) -> str:
        found.append(secret)
        return secret

    for step in reversed(path):
        value = [value] if isinstance(step, int) else {step: value}
    _scrub(value, "", "", note)
    return found


def placeholders_in(value: Json, path: JsonPath = ()) -> Iterator[JsonPath]:
    """Yields the path of each string from which a secret was removed. A prompt that quotes a placeholder is not one."""
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from placeholders_in(child, (*path, step))
    # The field is a secret's if the scrubber would take a real key out of the placeholder's place.
    elif isinstance(value, str) and REMOVED in value and secrets_in(PLACEHOLDER.sub(_ANY_KEY, value), path):
        yield path


def without_keys_in_path(path: str) -> str:
    """Replaces each segment of a server's path that is not a plain name. Different paths stay different."""
    return _server_path(path, _placeholder)


class Scrubber:
    """Scrubs many bodies. A message or a tool that they share as one object is read once, and stays shared."""

    def __init__(self) -> None:
        # The original is kept beside its result, so that no other object can take its id.
        self._seen: dict[tuple[str, int], tuple[Json, Json]] = {}
        self._clean_lists: dict[tuple[str, int], list[Json]] = {}

    def body(self, body: JsonObject) -> JsonObject:
        return _scrub_body(body, self._field)

    def _field(self, key: str, value: Json) -> Json:
        if type(value) is not list or not value or _holds("", key) is not Holds.FIELDS:
            return _scrub_field(key, value)
        # A conversation grows at its end, so what it repeats of its last list without a secret needs no second look.
        # It is known by its second message, because the first is often a system prompt with a clock.
        first, *rest = value
        conversation = key, id(rest[0] if rest else first)
        repeated = common_prefix_length(rest, self._clean_lists.get(conversation, [])[1:])
        if all(self._element(key, element) is element for element in (first, *rest[repeated:])):
            self._clean_lists[conversation] = value
            return value
        return [self._element(key, element) for element in value]

    def _element(self, key: str, element: Json) -> Json:
        if not (seen := self._seen.get((key, id(element)))):
            seen = self._seen[key, id(element)] = element, _scrub_field(key, element)
        return seen[1]


def _scrub_body(body: JsonObject, scrub_field: Callable[[str, Json], Json]) -> JsonObject:
    try:
        return {key: scrub_field(key, value) for key, value in body.items() if key not in _ARGUMENTS}
    except RecursionError:
        raise WorkbenchError("the request is nested too deeply") from None


def _scrub_field(key: str, value: Json) -> Json:
    return _scrub(value, "", key, _placeholder)


def _is_plain_message(message: Json) -> bool:
    """Says whether a message holds only a role and text, as most do. Such a message has no place for a secret."""
    if type(message) is not dict or len(message) != 2 or type(message.get("role")) is not str:
        return False
    content = message.get("content") or message.get("parts")
    return all(map(is_plain_text, content)) if type(content) is list else type(content) is str


@lru_cache(maxsize=4096)
def _holds(parent: str, key: str) -> Holds:
    name = _snake(key)
    # Gateways carry one dialect's fields in another's body, so every dialect's table applies to every body.
    fields = {field: holds for wire in FORMATS.values() for field, holds in wire.secret_fields.items()}
    listed = fields.get(f"{_snake(parent)}.{name}") or fields.get(name)
    return listed or next((holds for ending, holds in _ENDINGS if ending.search(name)), Holds.FIELDS)


@lru_cache(maxsize=4096)
def _is_secret_name(key: str) -> bool:
    return bool(_SECRET_NAME.search(_snake(key)))


def _is_secret_variable(name: str, value: str) -> bool:
    """An environment variable can have any name, so a value that looks like a key counts as well."""
    looks_like_key = _OPAQUE.fullmatch(value) and not _PLAIN_NAME.fullmatch(value)
    return bool(value and (_ENDS_IN_SECRET.search(_snake(name)) or looks_like_key))


def _file_text(text: str, hide: _Hide) -> str:
    """A file may be code or data, so a value is a secret only if both its name and its look say so."""

    def assignment(found: re.Match[str]) -> str:
        name, value = found.groups()
        is_named = _ENDS_IN_SECRET.search(_snake(name)) or _is_secret_name(name)
        is_secret = is_named and not _PLAIN_NAME.fullmatch(value)
        return found[0].removesuffix(value) + hide(value, True) if is_secret else found[0]

    scrubbed = _ASSIGNMENT.sub(assignment, text)
    return text if scrubbed == text else scrubbed


def _snake(key: str) -> str:
    return snake_case(key).lower().replace("-", "_")


def _scrub(value: Json, parent: str, key: str, hide: _Hide) -> Json:
    """Returns the same object where nothing in it is secret."""
    holds = _holds(parent, key)
    if holds is Holds.SECRET:
        return _all_hidden(value, hide)
    if holds is Holds.PROMPT_OR_PARTS:
        return _scrub(value, parent, "content", hide) if isinstance(value, list) else value
    if isinstance(value, str):
        around = _holds("", parent)
        if around is Holds.VARIABLES:
            return value
        if around is Holds.ENVIRONMENT:
            return hide(value, True) if _is_secret_variable(key, value) else _url(value, Holds.LINK, hide)
        if holds is Holds.FILE:
            return _file_text(value, hide)
        if holds in (Holds.SERVER, Holds.LINK):
            return _url(value, holds, hide)
        return _all_hidden(value, hide) if _is_secret_name(key) else value
    if holds is Holds.PROMPT or (holds is Holds.FIELDS and _is_plain_message(value)):
        return value
    if isinstance(value, dict):
        # An environment variable may be an object, whose `value` is judged by the variable's name.
        is_variable = _holds("", parent) is Holds.ENVIRONMENT
        fields = {
            name: _scrub(child, parent, key, hide)
            if is_variable and name == "value"
            else _scrub(child, key, name, hide)
            for name, child in value.items()
        }
        return value if all(map(is_, fields.values(), value.values())) else fields
    if isinstance(value, list):
        may_skip = holds is Holds.FIELDS
        elements = [each if may_skip and _is_plain_message(each) else _scrub(each, parent, key, hide) for each in value]
        return value if all(map(is_, elements, value)) else elements
    return value


def _all_hidden(value: Json, hide: _Hide) -> Json:
    """A provider never shows a token to the model, so one token's placeholder is the same as another's."""
    if isinstance(value, dict):
        return {
            name: child if name.lower() in _PUBLIC_HEADERS else _all_hidden(child, hide)
            for name, child in value.items()
        }
    if isinstance(value, list):
        return [_all_hidden(child, hide) for child in value]
    if not isinstance(value, str) or not value:
        return value
    secret = _SCHEME.sub("", value, count=1)
    return value.removesuffix(secret) + hide(secret, False)


def _url(url: str, holds: Holds, hide: _Hide) -> str:
    def parameter(found: re.Match[str]) -> str:
        name, value = found.groups()
        if holds is Holds.LINK:
            return f"{name}={hide(value, True)}" if _ENDS_IN_SECRET.search(_snake(name)) else found[0]
        if _HINTS_AT_SECRET.search(name):
            return f"{name}={hide(value, False)}"
        return found[0] if all(map(_PLAIN_NAME.fullmatch, value.split(","))) else f"{name}={hide(value, True)}"

    if not (parts := _URL.match(url)):
        return url
    scheme, user, host, path, query = parts.groups()
    path = _server_path(path, hide) if holds is Holds.SERVER else _KEY_IN_LINK.sub(lambda key: hide(key[0], True), path)
    scrubbed = f"{scheme}{hide(user, False) + '@' if user else ''}{host}{path}{_PARAMETER.sub(parameter, query)}"
    return url if scrubbed == url else scrubbed


def _server_path(path: str, hide: _Hide) -> str:
    segments = path.split("/")
    return "/".join(
        hide(segment, True) if segment and (before in _BEFORE_KEY or not _PLAIN_NAME.fullmatch(segment)) else segment
        for before, segment in zip(["", *segments], segments, strict=False)
    )


def _placeholder(secret: str, distinct: bool) -> str:
    import hashlib

    if PLACEHOLDER.fullmatch(secret):
        return secret
    return f"{REMOVED}-{hashlib.sha256(utf8(secret)).hexdigest()[:8]}" if distinct else REMOVED
