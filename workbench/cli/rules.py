"""`workbench rules` shows the cache rules and prices in force."""

from dataclasses import asdict
from typing import Annotated

from workbench.cache.policies import policy_for
from workbench.cache.prices import price_for, storage_price
from workbench.cache.rulebook import user_rules_path
from workbench.cli.command_signature import Argument, Option
from workbench.cli.common import InputOptions, JsonOption
from workbench.cli.safe_output import print_json, print_table, say
from workbench.core import figures
from workbench.core.rules import Rules
from workbench.core.tree import JsonObject
from workbench.files.price_update import update_prices
from workbench.report.rules import borrowed_rules, price_data_json, price_data_sentence, rule_sheet, rules_heading

_PRICE_LABELS = {"input": "Input", "read": "Read", "write": "Write", "write_long": "Long write", "output": "Output"}


def command(
    name: Annotated[str | None, Argument(metavar="[MODEL]", help="With none, the usual models.")] = None,
    *,
    inputs: InputOptions,
    update: Annotated[bool, Option("--update-prices", help="Fetch the current prices of genai-prices first.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the cache rules and prices in force, with their sources and dates."""
    if update:
        update_prices()
    estimator, provider, dialect = inputs.session.estimator, inputs.provider, inputs.dialect
    if chosen := name or inputs.model:
        rules = estimator.rules_of(provider, chosen, dialect, marked=True)
        if as_json:
            print_json({**_as_json(rules), "price_data": price_data_json()})
        else:
            _print_sheet(rules)
        return
    names = [estimator.rules_of(provider, None, dialect).provider] if provider else list(estimator.providers)
    listed = [
        estimator.rules_of(each, model, dialect, marked=True)
        for each in names
        for model in estimator.providers[each].models
    ]
    if as_json:
        print_json({"models": [_as_json(rules) for rules in listed], "price_data": price_data_json()})
        return
    headings = ("Provider", "Model", "Lifetimes", "Minimum", *_PRICE_LABELS.values())
    print_table(headings, map(_row, listed), right=range(3, len(headings)))
    say("\nPrices are for a million tokens. `workbench rules MODEL` gives every rule, with its source and date.")
    say(price_data_sentence())


def _row(rules: Rules) -> list[str]:
    lifetimes = ", ".join(lifetime.label for lifetime in rules.lifetimes)
    return [rules.provider, rules.model_id, lifetimes, figures.count(rules.minimum), *_rates(rules)]


def _rates(rules: Rules) -> list[str]:
    """Returns the prices, with a dash for a kind of write that the provider does not bill."""
    price, writes = price_for(rules), policy_for(rules).reports_writes
    billed = {"write": writes, "write_long": writes and len(rules.lifetimes) > 1}
    return [
        figures.dollars(getattr(price, name) if price else None) if billed.get(name, True) else "-"
        for name in _PRICE_LABELS
    ]


def _print_sheet(rules: Rules) -> None:
    say(rules_heading(rules), bold=True)
    if not rules.known_model:
        say(borrowed_rules(rules), "yellow")
    lines = rule_sheet(rules)
    sources = list(dict.fromkeys(line.source for line in lines if line.source))
    rows = [(line.label, line.value, f"[{sources.index(line.source) + 1}]" if line.source else "") for line in lines]
    say()
    print_table(("Rule", "In force", "Source"), rows)
    say()
    for number, source in enumerate(sources, 1):
        say(f"[{number}] {source.citation} ({source.date})")
    say(f"\nFor a million tokens, from {_price_source(rules)}:")
    print_table(list(_PRICE_LABELS.values()), [_rates(rules)], right=range(len(_PRICE_LABELS)))
    if (storage := storage_price(rules)) is not None:
        say(f"An explicit cache costs {figures.dollars(storage)} a million tokens an hour.")
    say(price_data_sentence())
    if rules.unknowns:
        say("\nUnknown or disputed", bold=True)
        say("\n".join(f"- {sentence}" for sentence in rules.unknowns))
    say(f"\nYour own rules and prices go in {user_rules_path()}.")


def _price_source(rules: Rules) -> str:
    own = rules.sources.get("price")
    listed = "genai-prices"
    if own is None:
        return listed
    return f"{own.citation} ({own.date})" + ("" if "input" in rules.price else f" and {listed}")


def _as_json(rules: Rules) -> JsonObject:
    price = price_for(rules)
    lines = [
        {
            "name": line.field,
            "label": line.label,
            "value": line.value,
            "source": line.source and line.source.citation,
            "date": line.source and line.source.date,
        }
        for line in rule_sheet(rules)
    ]
    return {
        "provider": rules.provider,
        "model": rules.model,
        "known_model": rules.known_model,
        "matching": policy_for(rules).name,
        "minimum": rules.minimum,
        "lifetimes": {lifetime.name: lifetime.seconds for lifetime in rules.lifetimes},
        "rules": lines,
        "price": price and asdict(price),
        "unknowns": rules.unknowns,
    }
