"""Words that the window and the terminal both use for a run."""

from datetime import datetime

from workbench.core.figures import UNKNOWN, count, dollars
from workbench.core.run import Result, Run
from workbench.files.json_text import dump_json

NOTHING = "–"


def seconds(duration: float | None) -> str:
    return UNKNOWN if duration is None else f"{duration:.{2 if duration < 1 else 1}f} s"


def cap_text(cap: float) -> str:
    return f"${cap:,.2f}" if round(cap, 2) == cap else dollars(cap)


def spending(run: Run) -> str:
    """One call whose cost is unknown does not hide what the others cost."""
    known = sum(result.cost or 0 for result in run.results)
    return f"≥ {dollars(known)}" if run.totals.cost is None and known else dollars(run.totals.cost)


def measured(tokens: int | None) -> str:
    """For a table, where a count that was not reported is a dash."""
    return NOTHING if tokens is None else count(tokens)


def pair_title(a: str, b: str) -> str:
    """Two versions of one document name it once."""
    name, comma, _ = a.rpartition(", ")
    return f"{a} and {b.removeprefix(name + comma)}"


def source(run: Run) -> str:
    return "simulated in the sandbox" if run.simulated else f"measured at {run.host}"


def when(time: datetime) -> str:
    local = time.astimezone()
    days = (datetime.now().date() - local.date()).days
    day = {0: "Today", 1: "Yesterday"}.get(days, f"{local:%Y-%m-%d}")
    return f"{day} {local:%H:%M}"


def raw_details(result: Result) -> str:
    """What the provider reported, as it came."""
    details = {
        "status": result.status,
        "request_id": result.request_id,
        "response_id": result.response_id,
        "usage": result.observed.raw if result.observed else None,
        "rate_limits": dict(result.limits),
        "fingerprints": dict(result.fingerprints),
    }
    return dump_json({key: value for key, value in details.items() if value}, indent=2)
