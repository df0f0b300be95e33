"""The few places where a body holds a key. None of them is part of the prompt."""

from workbench.core.tree import Json, JsonObject

# An SDK's arguments are often logged as if they were the body.
_ARGUMENTS = frozenset({"api_key", "auth_token", "headers", "extra_headers", "extra_query"})
_OF_SERVERS = frozenset({"authorization_token", "authorization", "headers"})


def without_credentials(body: JsonObject) -> JsonObject:
    return {
        key: list(map(_public, value)) if key in ("mcp_servers", "tools") and isinstance(value, list) else value
        for key, value in body.items()
        if key not in _ARGUMENTS
    }


def _public(server: Json) -> Json:
    if not isinstance(server, dict) or _OF_SERVERS.isdisjoint(server):
        return server
    return {key: value for key, value in server.items() if key not in _OF_SERVERS}
