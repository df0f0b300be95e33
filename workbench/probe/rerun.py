"""An earlier run, sent again or set beside another."""

from dataclasses import replace

from workbench.core.endpoint import Endpoint
from workbench.core.figures import count, dollars, percent
from workbench.core.run import Run
from workbench.core.usage import Usage
from workbench.probe.quote import Quote, quote
from workbench.probe.wording import seconds, source, when


def quote_again(run: Run, endpoint: Endpoint, cap: float) -> Quote:
    """The same requests and options, with a fresh run token and today's cap."""
    return quote(run.title, run.plan, run.steps, endpoint, replace(run.options, cap=cap))


def side_by_side(first: Run, second: Run) -> list[tuple[str, str, str]]:
    """Rows of a name and each run's value. A figure that only one has is a dash for the other."""
    left, right = _facts(first), _facts(second)
    rows = [(name, left.get(name, "–"), right.get(name, "–")) for name in {**left, **right}]
    return [row for row in rows if any(row[1:])]


def _facts(run: Run) -> dict[str, str]:
    totals = run.totals
    facts = {
        "Request": run.title,
        "Label": run.label,
        "Sent": when(run.time),
        "Plan": run.plan,
        "Figures": source(run),
        "Hit rate, warm calls": percent(totals.hit_rate),
        "Cost": dollars(totals.cost),
        "With no cache": dollars(totals.cost_without_cache),
        "First token, warm": "" if run.simulated else seconds(totals.first_token_warm),
    }
    for number, result in enumerate(run.results, 1):
        usage = result.observed or Usage()
        figures = f"read {count(usage.read)}, wrote {count(usage.write)}"
        facts[f"Call {number}"] = "failed" if result.error else figures + (f" ({result.cause})" if result.cause else "")
    for name, fingerprint in run.results[0].fingerprints.items() if run.results else ():
        facts[f"Fingerprint, {name}"] = fingerprint
    return facts
