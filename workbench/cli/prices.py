"""`workbench prices`."""

from typing import Annotated

import typer

from workbench.analysis.convert import Quote, price_on
from workbench.cache.rulebook import providers
from workbench.cli.common import (
    DialectOption,
    FileArgument,
    JsonOption,
    ModelOption,
    ProviderOption,
    SampleOption,
    about,
    open_input,
    print_json,
    print_table,
    provider_and_model,
    say,
)
from workbench.core import figures
from workbench.core.tree import JsonObject

_CALLS = 1000


def command(
    file: FileArgument,
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PROVIDER:]MODEL", help="With none, each provider's usual model."),
    ] = None,
    sample: SampleOption = None,
    model: ModelOption = None,
    provider: ProviderOption = None,
    dialect: DialectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Price the input of a layout's next call on several models."""
    models = [provider_and_model(target) for target in targets or providers() if targets or target != "local"]
    opened = open_input(file, model, provider, dialect)
    with about(opened.name):
        quotes = list(price_on(opened.layout, models, sample))
    if as_json:
        print_json({"models": [_as_json(quote) for quote in quotes]})
        return
    headings = ("Provider", "Model", "Input", "Read", f"{_CALLS:,} calls", "With no cache")
    print_table(headings, map(_row, quotes), right=range(2, len(headings)))
    say("\nInput only, on a warm cache.")
    for quote in quotes:
        for sentence in (*quote.losses, *quote.inspection.doubts):
            say(f"{quote.provider}:{quote.model}: {sentence}")


def _row(quote: Quote) -> list[str]:
    inspection = quote.inspection
    amounts = (quote.dollars, inspection.cost.without_cache if inspection.cost else None)
    costs = [figures.UNKNOWN if amount is None else "≈" + figures.dollars(amount * _CALLS) for amount in amounts]
    read = figures.percent(inspection.usage.hit_rate) + (" at best" if inspection.rules.best_effort else "")
    figures_of_call = ["", "rejected", ""] if inspection.rejected else [read, *costs]
    return [quote.provider, quote.model, figures.estimate(inspection.prompt.tokens), *figures_of_call]


def _as_json(quote: Quote) -> JsonObject:
    inspection = quote.inspection
    return {
        "provider": quote.provider,
        "model": quote.model,
        "predicted": inspection.usage.as_json(),
        "cost": quote.dollars,
        "cost_without_cache": inspection.cost and inspection.cost.without_cache,
        "rejected": inspection.rejected,
        "best_effort": inspection.rules.best_effort,
        "losses": quote.losses,
        "doubts": inspection.doubts,
    }
