"""Exports the calls of a replayed log as CSV."""

from collections.abc import Sequence
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.usage import Usage
from workbench.files.csv_export import Cell, write_csv
from workbench.report.traffic import explanation_and_remedy
from workbench.traffic import CallReport

CALL_HEADINGS = (
    *("call", "time", "file", "line", "scope", "conversation", "provider", "model", "status", "simulated"),
    *("input", "read", "write", "output", "predicted_input", "predicted_read", "predicted_write"),
    *("cost", "input_cost", "input_cost_without_cache", "first_token"),
    *("cause", "earlier_call", "pointer", "offset", "lost_tokens", "lost_cost", "explanation"),
    *("miss_reason", "session", "purpose"),
)


def export_calls(reports: Sequence[CallReport], path: Path) -> None:
    logs = {Path(name) for name in {report.context.file for report in reports}}
    if path.exists() and any(log.is_file() and log.samefile(path) for log in logs):
        raise WorkbenchError(f"{path}: this is the log itself: give the CSV another name")
    write_csv(path, CALL_HEADINGS, map(_row, reports))


def _row(report: CallReport) -> list[Cell]:
    call, context, found = report.call, report.context, report.diagnosis
    cost = report.cost if report.observed and not report.unknown_fee else None
    observed, predicted = (report.observed or Usage()).billed, report.predicted or Usage()
    earlier = None if report.earlier is None else report.earlier + 1
    return [
        *(report.index + 1, call.time.isoformat() if call.time else None, context.file, context.line or None),
        *(call.scope, report.conversation, report.provider, report.model, call.status),
        "yes" if context.simulated else "no",
        *(observed.input, observed.read, observed.write, observed.output),
        *(predicted.input, predicted.read, predicted.write),
        *((None if call.cost_unknown else cost.total, cost.input, cost.without_cache) if cost else (None, None, None)),
        call.first_token,
        *((found.cause or "unexplained") if found else None, earlier),
        *((found.pointer, found.offset) if found else (None, None)),
        *((report.lost_tokens, found.lost_cost, explanation_and_remedy(report)) if found else (None, None, None)),
        *(call.miss_reason, report.session, report.purpose.value),
    ]
