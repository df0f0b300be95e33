"""Lists the providers, and finds the one that a request goes to."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Annotated

from msgspec import Meta, Struct

from workbench.cache.model_names import suggested_provider
from workbench.cache.rule_file import built_in_table
from workbench.core.endpoint import SANDBOX_HOST
from workbench.core.errors import WorkbenchError
from workbench.core.patterns import compiled
from workbench.core.request import Dialect, Request
from workbench.core.rules import UNKNOWN_HOST, Provider
from workbench.core.tree import get
from workbench.core.typed_data import checked
from workbench.dialects.registry import FORMATS, dialect_named

_ADDRESS = compiled(r"://(?:[^/@]*@)?(?P<host>\[[^\]]*\]|[^/:?#]*)(?P<port>:\d+)?(?P<path>[^?#]*)")
_LOOPBACK = compiled(r"(.+\.)?localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0")
_ID = compiled(r"[a-z][a-z0-9_]*")
# People run the models that these names suggest on their own machines, under the same names.
_OPEN_WEIGHTS = (None, UNKNOWN_HOST, "openrouter", "alibaba", "mistral", "zai")
_TELLING_FIELDS = {("venice_parameters",): "venice", ("keep_alive",): "ollama", ("options", "num_ctx"): "ollama"}


class _ProviderTable(Struct, forbid_unknown_fields=True):
    label: str = ""
    like: str = ""
    hosts: str | tuple[str, ...] = ()
    path: str = ""
    dialects: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    models: tuple[str, ...] = ()
    prices: str = ""


@cache
def built_in_providers() -> Mapping[str, Provider]:
    """Most callers want `Estimator.providers`, which has the user's own too."""
    return with_providers({}, built_in_table("providers.toml"), "providers.toml")


def with_providers(known: Mapping[str, Provider], tables: object, file_name: str) -> Mapping[str, Provider]:
    """Adds the providers of a file. A table with the id of a known provider gives that one more hosts and models."""
    providers = dict(known)
    for key, table in checked(tables, dict, file_name, ("provider",)).items():
        where = f"{file_name}: provider {key}"
        try:
            providers[key] = _provider(key, checked(table, _ProviderTable, where), providers)
        except (ValueError, re.error) as error:
            raise WorkbenchError(f"{where}: {error}") from None
    return providers


def _provider(key: str, table: _ProviderTable, known: Mapping[str, Provider]) -> Provider:
    if not _ID.fullmatch(key):
        raise ValueError("its id should be one word of small letters, digits and underscores")
    if table.like and table.like not in known:
        raise ValueError(f"there is no provider called {table.like} to be like: choose from {', '.join(known)}")
    if key in known:
        base = known[key]
    elif table.like or UNKNOWN_HOST in known:
        model = known[table.like or UNKNOWN_HOST]
        base = Provider(key, key, model.dialects, prices=model.prices, like=(model.id, *model.like))
    else:
        base = Provider(key, key, tuple(FORMATS))
    hosts = [table.hosts] if isinstance(table.hosts, str) else table.hosts
    if any("/" in host for host in hosts):
        raise ValueError("hosts takes names such as llm.example.com, with no https:// and no path")
    return replace(
        base,
        label=table.label or base.label,
        dialects=tuple(map(dialect_named, table.dialects)) if table.dialects else base.dialects,
        hosts=(*base.hosts, *(re.compile(host, re.IGNORECASE) for host in hosts)),
        path=table.path or base.path,
        models=tuple(dict.fromkeys((*table.models, *base.models))),
        prices=table.prices or base.prices,
    )


def provider_at(providers: Mapping[str, Provider], url: str | None) -> str | None:
    """Returns the provider that serves this URL. Of two that do, the later one is the more particular."""
    if not (address := _ADDRESS.search(url or "")):
        return None
    names = address["host"], address["host"] + (address["port"] or "")
    for each in reversed(list(providers.values())):
        if address["path"].startswith(each.path) and any(host.fullmatch(name) for host in each.hosts for name in names):
            return each.id
    return None


def host_of(url: str | None) -> str:
    """The sandbox stands in for whichever provider a request is for, so it counts as no host."""
    address = _ADDRESS.search(url or "")
    return address["host"].lower() if address and address["host"] != SANDBOX_HOST else ""


def is_remote(url: str | None) -> bool:
    return bool(host := host_of(url)) and not _LOOPBACK.fullmatch(host)


def provider_stated_by(request: Request) -> str | None:
    """Returns the provider that a field of the body gives away."""
    for path, provider in _TELLING_FIELDS.items():
        # Ollama's fields do not show that a remote host is the user's own, and so free.
        if get(request.body, path) is not None and not (provider == "ollama" and is_remote(request.url)):
            return provider
    return FORMATS[request.dialect].provider_stated(request.body)


def may_be_open_model(model: str) -> bool:
    return suggested_provider(model) in _OPEN_WEIGHTS and "claude" not in model.lower()


def guess_provider(model: str, dialect: Dialect | None, url: str) -> str:
    """Returns the provider of a request whose URL is missing or is no known provider's."""
    if is_remote(url):
        return UNKNOWN_HOST
    suggested = suggested_provider(model)
    # A loopback address with a provider's model is a proxy; with any other name it is a local server.
    local = bool(host_of(url)) and may_be_open_model(model)
    if dialect:
        return FORMATS[dialect].provider_for(suggested, local)
    return "local" if local else suggested or "openai"
