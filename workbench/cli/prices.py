"""`workbench prices` prices a layout's workload on several models."""

from typing import Annotated

from workbench.cli import common
from workbench.cli.command_signature import Argument
from workbench.cli.safe_output import print_json, print_table, say
from workbench.cli.workload_options import WorkloadOptions
from workbench.core import figures
from workbench.core.rules import SELF_HOSTED
from workbench.core.tree import JsonObject
from workbench.layout.convert.pricing import ModelPrice, price_on
from workbench.report.rules import price_data_json, price_data_sentence
from workbench.report.sentences import words
from workbench.report.workload import workload_sentence
from workbench.session import about


def command(
    file: common.FileArgument,
    targets: Annotated[
        list[str] | None,
        Argument(metavar="[[PROVIDER:]MODEL...]", help="With none, each provider's usual model."),
    ] = None,
    sample: common.SampleOption = None,
    *,
    inputs: common.InputOptions,
    workload: WorkloadOptions,
    as_json: common.JsonOption = False,
) -> None:
    """Price a month of a layout's calls on several models."""
    usual = [
        each.id for each in inputs.session.estimator.providers.values() if each.models and each.id not in SELF_HOSTED
    ]
    models = [common.provider_and_model(inputs.session, target) for target in targets or usual]
    opened = inputs.open(file)
    with about(opened.name):
        layout = workload.applied(inputs.session.estimator, opened.layout)
        prices = list(price_on(inputs.session.estimator, layout, models, sample))
    if as_json:
        print_json({"models": [_as_json(priced) for priced in prices], "price_data": price_data_json()})
        return
    headings = ("Provider", "Model", "Input", "Read", "A month", "With no cache")
    print_table(headings, map(_row, prices), right=range(2, len(headings)))
    say(f"\n{workload_sentence(prices[0].replayed)} {price_data_sentence()}")
    for priced in prices:
        for sentence in map(words, (*priced.losses, *priced.inspection.doubts)):
            say(f"{priced.provider}:{priced.model}: {sentence}")


def _row(priced: ModelPrice) -> list[str]:
    inspection = priced.inspection
    amounts = (priced.per_month, priced.per_month_without_cache)
    costs = list(map(figures.money, amounts))
    read = figures.percent(priced.replayed.hit_rate) + (" at best" if inspection.rules.best_effort else "")
    figures_of_call = ["", "rejected", ""] if inspection.rejected else [read, *costs]
    return [priced.provider, priced.model, figures.estimate(inspection.prompt.tokens), *figures_of_call]


def _as_json(priced: ModelPrice) -> JsonObject:
    inspection = priced.inspection
    return {
        "provider": priced.provider,
        "model": priced.model,
        "predicted": inspection.usage.as_json(),
        "cost": inspection.dollars,
        "cost_without_cache": inspection.cost and inspection.cost.without_cache,
        "cost_per_month": priced.per_month,
        "cost_per_month_without_cache": priced.per_month_without_cache,
        "hit_rate": priced.replayed.hit_rate,
        "rejected": inspection.rejected,
        "best_effort": inspection.rules.best_effort,
        "losses": [words(loss) for loss in priced.losses],
        "doubts": list(map(words, inspection.doubts)),
    }
