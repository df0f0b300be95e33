"""The rules in force for a model, in words, each with its source and date."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date
from typing import NamedTuple

from workbench.cache import price_data
from workbench.cache.policies import policy_for
from workbench.core.block import Section
from workbench.core.figures import plural
from workbench.core.remark import Remark
from workbench.core.rules import Binding, Rewrite, Rules, Source
from workbench.core.tree import JsonObject
from workbench.diagnose.diagnosis import Caveat
from workbench.report.sentences import words

_MATCHES = {
    "breakpoints": "the prompt up to a breakpoint",
    "prefix": "the start that two prompts share",
    "units": "whole earlier prompts, and starts that several share",
    "none": "no prompt cache",
}
# Each rule for breakpoints has a label, and words for the facts that the policy gives.
_BREAKPOINT_RULES: Mapping[str, tuple[str, Callable[..., str]]] = {
    "marker_keys": ("Marker", lambda keys, on_tools: ", ".join(keys) + ("" if on_tools else ", not on tools")),
    "max_breakpoints": (
        "Breakpoints",
        lambda slots, strict: f"{slots}; {'more are rejected' if strict else 'only the last ones count'}",
    ),
    "longest_first": ("Order", lambda: "long lifetimes before short ones"),
    "lookback": ("Lookback", lambda count, by_message: f"{count} {'message ends' if by_message else 'positions'}"),
    "automatic": ("Top-level cache_control", lambda works: "places a breakpoint" if works else "is rejected"),
    "implicit": ("Implicit breakpoint", lambda: "on the latest eligible message"),
    "places_own": ("The gateway's breakpoints", lambda: "the system prompt and the second-to-last user message"),
}
_REWRITES = {
    Rewrite.SYSTEM_MESSAGES: "move system messages to the front",
    Rewrite.THINKING: "drop earlier thinking",
    Rewrite.TOOL_TURNS: "rewrite the last tool calls at a new question",
}
_BINDING = {Binding.NEW_ACCOUNTS: "is rejected for new accounts", Binding.EVERYONE: "is rejected"}


class RuleLine(NamedTuple):
    field: str
    """The name of the rule in a user's own rule file."""
    label: str
    value: str
    source: Source | None


def rule_sheet(rules: Rules) -> list[RuleLine]:
    return [RuleLine(field, label, value, rules.sources.get(field)) for field, label, value in _lines(rules)]


def rules_heading(rules: Rules) -> str:
    return f"{rules.model or 'A request with no model'} on {rules.served_by.label}"


def borrowed_rules(rules: Rules) -> str:
    """Says that the rules are those of the model's family, or returns nothing for a known model."""
    return "" if rules.known_model else words(Remark(Caveat.UNKNOWN_MODEL, model=rules.model, family=rules.family))


def price_data_sentence() -> str:
    """Says how old the price list is, and how to get a newer one."""
    age = price_data.age()
    listed = f"The prices of genai-prices {age.version} are undated"
    if age.date:
        days = plural(max(0, (date.today() - age.date).days), "day")
        how = "were fetched" if age.fetched else "were last checked"
        listed = f"The prices of genai-prices {age.version} {how} on {age.date}, {days} ago"
    return f"{listed}: `workbench rules --update-prices` fetches the current ones."


def price_data_json() -> JsonObject:
    age = price_data.age()
    return {"version": age.version, "date": age.date and age.date.isoformat(), "fetched": age.fetched}


def _lines(rules: Rules) -> Iterator[tuple[str, str, str]]:
    policy = policy_for(rules)
    if not policy.has_cache:
        yield "matching", "Matches", f"{_MATCHES[policy.name]} {rules.no_cache_note}".rstrip()
        return
    yield "matching", "Matches", _MATCHES[policy.name] + (", with no promise of a hit" if rules.best_effort else "")
    disputed = f" (some sources say {rules.sure_minimum:,})" if rules.sure_minimum > rules.minimum else ""
    yield "minimum", "Minimum", f"{rules.minimum:,} tokens{disputed}"
    if rules.step > 1:
        yield "step", "Step", f"{rules.step:,} tokens"
    if rules.max_cached:
        yield "max_cached", "Caches at most", f"{rules.max_cached:,} tokens"
    renewed = "renewed by reads" if rules.reads_renew else "not renewed by reads"
    yield "lifetimes", "Lifetime", f"{' or '.join(each.label for each in rules.lifetimes)}, {renewed}"
    for field, facts in policy.breakpoint_rules():
        label, describe = _BREAKPOINT_RULES[field]
        yield field, label, describe(**facts)
    for section in Section:
        if names := [name for name, first in rules.settings.items() if first is section]:
            yield "settings", f"Settings that reset the cache from the {section.label.lower()} on", ", ".join(names)
    if rules.stripped_block:
        yield "stripped_block", "Leaves out", f"a first system block that starts with {rules.stripped_block}"
    if rules.template_rewrites:
        yield (
            "template_rewrites",
            "The chat template may",
            "; ".join(map(_REWRITES.__getitem__, rules.template_rewrites)),
        )
    if not rules.keeps_thinking:
        yield "keeps_thinking", "Earlier thinking", "is stripped at each new user turn"
    if rules.bound_thinking in _BINDING:
        yield "bound_thinking", "An edit before thinking", _BINDING[rules.bound_thinking]
