"""Replies that are errors, where the log gives no status or the error came after a 200."""

from workbench.core.tree import Json, get
from workbench.core.usage import Usage
from workbench.files.logs.values import count_at, parsed

NO_STATUS = 0
"""Of a call that failed with no HTTP status to show for it, as a browser also writes."""
_HTTP_ERRORS = range(400, 600)
_ERROR_KEYS = ("error", "Error", "__type")
# All that Bedrock, and many a proxy, puts in the body of an error.
_MESSAGE_KEYS = frozenset({"message", "Message", "detail"})


def status_of(logged: int | None, response: Json, usage: Usage | None) -> int | None:
    """A reply that counts its input had read the prompt, and cached it, whatever went wrong afterwards."""
    if (usage and usage.input) or (logged is not None and not 200 <= logged < 300):
        return logged
    error = next(filter(_is_error, _events(response)), None)
    if error is None:
        return logged
    codes = (count_at(error, "error", "code"), count_at(error, "ResponseMetadata", "HTTPStatusCode"))
    return next((code for code in codes if code in _HTTP_ERRORS), NO_STATUS)


def _events(response: Json) -> list[Json]:
    response = parsed(response)
    if isinstance(response, str):
        return [parsed(line[5:]) for line in response.split("\n") if line.startswith("data:")]
    return response if isinstance(response, list) else [response]


def _is_error(event: Json) -> bool:
    if not isinstance(event, dict) or not event:
        return False
    return (
        any(event.get(key) for key in _ERROR_KEYS)
        or any(get(event, (key,)) in ("error", "failed", "response.failed") for key in ("type", "object", "status"))
        or all(key.endswith("Exception") for key in event)
        or all(key in _MESSAGE_KEYS and isinstance(value, str) for key, value in event.items())
    )
