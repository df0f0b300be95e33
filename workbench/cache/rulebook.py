"""Finds the rules in force for a provider and model. The built-in files apply in order, and then the user's own."""

import re
import tomllib
from collections.abc import Hashable, Mapping
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from workbench.cache.model_names import canonical_name, profile_region
from workbench.cache.providers import built_in_providers, guess_provider, provider_at, with_providers
from workbench.cache.rule_file import RuleEntry, RuleSubject, built_in_table, read_rules
from workbench.core.errors import WorkbenchError
from workbench.core.home import config_folder
from workbench.core.patterns import compiled
from workbench.core.request import Dialect
from workbench.core.rules import UNKNOWN_HOST, Provider, Rules, Source
from workbench.dialects.registry import FORMATS

_RULE_FILES = (
    "openai.toml",
    "claude.toml",
    "others.toml",
    "hosts.toml",
    "open_models.toml",
    "refusals.toml",
    "prices.toml",
)
_REGION = re.compile(r"/locations/([^/]+)|://(\w+)\.api\.openai\.com")
# A model whose name belongs to no family gets the rules that this name would get at its provider.
_FAMILY_NAMES = {
    "anthropic": "claude",
    "vertex": "claude",
    "foundry": "claude",
    "mantle": "claude",
    "openai": "gpt-",
    "azure": "gpt-",
    "gemini": "gemini",
    "deepseek": "deepseek",
    "xai": "grok",
    "minimax": "minimax",
    "kimi": "kimi",
}


class _OwnRules(NamedTuple):
    providers: Mapping[str, Provider]
    """The built-in providers, with what the user's file adds."""
    entries: list[RuleEntry]


def user_rules_path() -> Path:
    return config_folder() / "rules.toml"


class Rulebook:
    """Reads the user's rule file once, when a rule is first asked for."""

    def __init__(self) -> None:
        self._path = user_rules_path()
        self._modified = _modified(self._path)
        self._resolved: dict[Hashable, Rules] = {}
        """Rules are compared by identity, so an answer that was given is never forgotten."""
        self._hosts: dict[str | None, str | None] = {}

    def is_outdated(self) -> bool:
        return _modified(self._path) != self._modified

    def rules_of(
        self, provider: str | None, model: str | None, dialect: Dialect | None, url: str | None, marked: bool
    ) -> Rules:
        question = provider, model or "", dialect, url or "", marked
        return self._resolved.get(question) or self._resolved.setdefault(question, self._resolve(*question))

    @property
    def providers(self) -> Mapping[str, Provider]:
        return self._own.providers

    def provider_at(self, url: str | None) -> str | None:
        if url not in self._hosts:
            self._hosts[url] = provider_at(self.providers, url)
        return self._hosts[url]

    @cached_property
    def _own(self) -> _OwnRules:
        return _OwnRules(built_in_providers(), []) if self._modified is None else _own_rules(self._path)

    def _resolve(self, provider: str | None, model_id: str, dialect: Dialect | None, url: str, marked: bool) -> Rules:
        provider = provider or self.provider_at(url) or guess_provider(model_id, dialect, url)
        _check_provider(self.providers, provider)
        host, name = self.providers[provider], canonical_name(model_id)
        subject = RuleSubject((provider, *host.like), (name,), dialect or host.dialects[0], url, marked)
        values = _built_in_values(subject)
        if not host.prices and UNKNOWN_HOST in subject.providers[:2] and "claude" in name:
            # Some Claude models have a built-in price wherever they are served, but it is their maker's.
            values["price"] = {key: each for key, each in values.get("price", {}).items() if key.endswith("_times")}
        values = _with_own(values, self._own.entries, subject._replace(model_names=(name, model_id)))
        region = found[found.lastindex or 0] if (found := _REGION.search(url)) else profile_region(model_id)
        of_model = partial(self.rules_of, provider, dialect=None, url=None, marked=False)
        return Rules(provider, name, model_id, region, **values, of_model=of_model, served_by=host)


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def _built_in_values(subject: RuleSubject) -> dict[str, Any]:
    values = _merged({}, _built_in(), subject)
    if values["family"] == _built_in()[0].values["family"] and (family := _family_name(subject)):
        return _merged({}, _built_in(), subject._replace(model_names=(family,))) | {"known_model": False}
    return values


def _with_own(values: dict[str, Any], own: list[RuleEntry], subject: RuleSubject) -> dict[str, Any]:
    """A model counts as known once a rule of the user's names it, or a provider of theirs, and gives its minimum."""
    values, marked = _merged(values, own, subject), subject._replace(marked=True)
    named = [entry for entry in own if entry.models.pattern or set(entry.providers) - set(built_in_providers())]
    if any("minimum" in entry.values and entry.applies(marked) for entry in named):
        values["known_model"] = True
    return values


def _family_name(subject: RuleSubject) -> str | None:
    name, wire = subject.model_names[0], FORMATS[subject.dialect]
    if "bedrock" in subject.providers and (not name or name.startswith("arn:")):
        # A profile hides its model, and Claude is the only safe guess for markers.
        return "claude"
    # A gateway's own name for a model says nothing, but one that is asked in Messages most likely serves Claude.
    if subject.providers[-1] == UNKNOWN_HOST and wire.home_provider == "anthropic":
        return "claude"
    return next(filter(None, (wire.model_family(each) or _FAMILY_NAMES.get(each) for each in subject.providers)), None)


def _merged(base: Mapping[str, Any], entries: list[RuleEntry], subject: RuleSubject) -> dict[str, Any]:
    """Later entries win. Tables merge, and lists of doubts add up until an entry starts another family."""
    values = dict(base)
    sources: dict[str, Source] = dict(values.get("sources", {}))
    for entry in entries:
        if not entry.applies(subject):
            continue
        for key, value in entry.values.items():
            if key in ("unknowns", "unsure_settings"):
                value = (*(() if "family" in entry.values else values.get(key, ())), *value)
            elif key == "harmless_fields":
                value = (*values.get(key, ()), *value)
            elif key in ("price", "refuses", "setting_defaults", "more_settings"):
                key = key.removeprefix("more_")
                value = {**values.get(key, {}), **value}
            values[key], sources[key] = value, entry.source
    return {**values, "sources": sources}


@cache
def _built_in() -> list[RuleEntry]:
    return [entry for name in _RULE_FILES for entry in read_rules(built_in_table(name), name, compiled)]


def _own_rules(path: Path) -> _OwnRules:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise WorkbenchError(f"{path}: {error}") from None
    except (OSError, UnicodeDecodeError) as error:
        raise WorkbenchError(f"{path}: cannot be read as UTF-8 text: {error}") from None
    providers = with_providers(built_in_providers(), tables.pop("provider", {}), str(path))
    entries = read_rules(tables, str(path))
    for number, entry in enumerate(entries, 1):
        for provider in entry.providers:
            _check_provider(providers, provider, f"{path}: rule {number}: ")
    return _OwnRules(providers, entries)


def _check_provider(providers: Mapping[str, Provider], provider: str, place: str = "") -> None:
    if provider not in providers:
        raise WorkbenchError(f"{place}there is no provider called {provider}: choose from {', '.join(providers)}")
