"""Describes a probe's run in words and in JSON, for the window and the terminal alike."""

from collections.abc import Sequence
from datetime import datetime

from workbench.core.figures import UNKNOWN, call_cost, count, dollars, estimate, percent
from workbench.core.run import ProbeStep, Run, StepResult
from workbench.core.tree import JsonObject
from workbench.core.usage import Usage
from workbench.report.causes import name_of

NOTHING = "–"


def seconds(duration: float | None) -> str:
    return UNKNOWN if duration is None else f"{_rounded(duration)} s"


def first_token_times(run: Run) -> str:
    """Writes the cold and the warm time to the first token, as in `1.2 → 0.35 s`."""
    times = [_rounded(each) for each in (run.totals.first_token_cold, run.totals.first_token_warm) if each is not None]
    return NOTHING if run.simulated or not times else f"{' → '.join(times)} s"


def _rounded(duration: float) -> str:
    return f"{duration:.{2 if duration < 1 else 1}f}"


def changes_sentence(changes: Sequence[str]) -> str:
    """Each change is a phrase, such as `max_tokens set to 1`."""
    if not changes:
        return "The probe sends your request unchanged."
    listed = f"{', '.join(changes[:-1])} and {changes[-1]}" if changes[1:] else changes[0]
    return f"The probe sends your request with {listed}."


def cap_text(cap: float) -> str:
    return f"${cap:,.2f}" if round(cap, 2) == cap else dollars(cap)


def spending(run: Run) -> str:
    """Says what a run cost. One call whose cost is unknown does not hide what the others cost."""
    known = sum(result.cost or 0 for result in run.results)
    return f"≥ {call_cost(known)}" if run.totals.cost is None and known else call_cost(run.totals.cost)


def measured(tokens: int | None) -> str:
    """Writes a count for a table, with a dash if it was not reported."""
    return NOTHING if tokens is None else count(tokens)


def pair_title(a: str, b: str) -> str:
    """Joins two titles. Two versions of one document name it only once."""
    name, comma, _ = a.rpartition(", ")
    return f"{a} and {b.removeprefix(name + comma)}"


def source(run: Run) -> str:
    return "simulated in the sandbox" if run.simulated else f"measured at {run.host}"


def when(time: datetime) -> str:
    local = time.astimezone()
    days = (datetime.now().date() - local.date()).days
    day = {0: "Today", 1: "Yesterday"}.get(days, f"{local:%Y-%m-%d}")
    return f"{day} {local:%H:%M}"


def raw_details(result: StepResult) -> JsonObject:
    """Returns what the provider reported about a call, as it came."""
    details = {
        "status": result.status,
        "request_id": result.request_id,
        "response_id": result.response_id,
        "usage": result.observed.raw if result.observed else None,
        "rate_limits": dict(result.limits),
        "fingerprints": dict(result.fingerprints),
    }
    return {key: value for key, value in details.items() if value}


def side_by_side(first: Run, second: Run) -> list[tuple[str, str, str]]:
    """Returns rows of a name and each run's value. A figure that only one has is a dash for the other."""
    rows = []
    for facts in (_overview, _calls, _fingerprints):
        left, right = facts(first), facts(second)
        rows += [(name, left.get(name, NOTHING), right.get(name, NOTHING)) for name in {**left, **right}]
    return [row for row in rows if any(row[1:])]


def _overview(run: Run) -> dict[str, str]:
    totals = run.totals
    return {
        "Request": run.title,
        "Label": run.label,
        "Sent": when(run.time),
        "Plan": run.plan,
        "Figures": source(run),
        "Hit rate, warm calls": percent(totals.hit_rate),
        "Cost": call_cost(totals.cost),
        "With no cache": call_cost(totals.cost_without_cache),
        "First token, warm": "" if run.simulated else seconds(totals.first_token_warm),
    }


def _calls(run: Run) -> dict[str, str]:
    return {f"Call {number}": _outcome(result) for number, result in enumerate(run.results, 1)}


def _outcome(result: StepResult) -> str:
    if result.error:
        return "failed"
    usage = result.observed or Usage()
    written = "" if usage.write is None else f", wrote {count(usage.write)}"
    return f"read {count(usage.read)}{written}" + (f" ({name_of(result.cause).lower()})" if result.cause else "")


def _fingerprints(run: Run) -> dict[str, str]:
    return {f"Fingerprint, {name}": value for result in run.results[:1] for name, value in result.fingerprints.items()}


def run_json(run: Run) -> JsonObject:
    totals = run.totals
    return {
        "simulated": run.simulated,
        "id": run.id,
        "time": run.time.isoformat(),
        **{key: getattr(run, key) for key in ("title", "label", "plan", "endpoint", "host", "changes")},
        "calls": [_call_json(step, result) for step, result in run.sent_steps],
        "totals": {"hit_rate": totals.hit_rate, "cost": totals.cost, "cost_without_cache": totals.cost_without_cache},
        "stopped": run.stopped or None,
    }


def _call_json(step: ProbeStep, result: StepResult) -> JsonObject:
    return {
        "label": step.label,
        "warm": step.warm,
        "observed": result.observed.as_json() if result.observed else None,
        "predicted": result.predicted.as_json(),
        **{key: getattr(result, key) for key in ("cost", "cost_without_cache", "cause", "status", "first_token")},
        **{key: getattr(result, key) for key in ("pointer", "offset", "lost_tokens", "lost_cost")},
        "message": f"{result.headline} {result.explanation}",
        **{key: getattr(result, key) or None for key in ("diagnosis", "error", "text", "request_id", "response_id")},
        "expires": result.expires.isoformat() if result.expires else None,
        "rate_limits": dict(result.limits),
        "raw_usage": result.observed.raw if result.observed else None,
        "fingerprints": dict(result.fingerprints),
    }


def totals_sentence(run: Run) -> str:
    """Sums a run up. It leaves out what is unknown, because the calls have already said why."""
    totals = run.totals
    rate = "" if totals.hit_rate is None else f"Hit rate of the warm calls {percent(totals.hit_rate)}. "
    if (spent := spending(run)) == UNKNOWN:
        return f"{rate}The cost is unknown."
    plain = f", against {call_cost(totals.cost_without_cache)} with no cache" if rate and totals.cost else ""
    return f"{rate}{'Would cost' if run.simulated else 'Spent'} {spent}{plain}."


def call_figures(run: Run, result: StepResult) -> tuple[str, ...]:
    usage, predicted = result.observed or Usage(), result.predicted
    return (
        *(measured(usage.read), estimate(predicted.read), measured(usage.write), estimate(predicted.write)),
        *closing_figures(result, usage, run.simulated),
    )


def closing_figures(result: StepResult, usage: Usage, simulated: bool) -> tuple[str, str, str]:
    """Returns the last cells of a call's row: its uncached tokens, its time to the first token and its cost."""
    return (
        NOTHING if usage.read is None else measured(usage.uncached),
        NOTHING if simulated or result.first_token is None else seconds(result.first_token),
        call_cost(result.cost),
    )
