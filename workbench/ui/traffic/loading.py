"""This module reads and replays a log off the UI thread, and prepares all that the view shows of it."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from workbench.cache.estimator import Estimator
from workbench.core.call import Call
from workbench.files.logs import Log, read_log_text, read_logs
from workbench.files.logs.interning import Interner
from workbench.files.logs.watching import LogWatch
from workbench.report import traffic as tables
from workbench.report.quoting import cause_place
from workbench.report.traffic import clock
from workbench.traffic import CallContext, CallReport, CauseTotal, LogEntry, LogSummary, Replay, replay_log, summarise
from workbench.traffic.series import Series
from workbench.ui.tasks import STEPS, Job, step_reporter


@dataclass(frozen=True, eq=False)
class LoadedLog:
    title: str
    log: Log
    summary: LogSummary
    causes: Sequence[CauseTotal]
    """These are the summary's, with those added up that are one fault to a reader."""
    series: Series
    headline: str
    searchable: Sequence[str]
    """The filter searches these words, which have one entry for each call in the log's order."""


def load_text(estimator: Estimator, title: str, text: str, job: Job) -> LoadedLog:
    log = read_log_text(estimator, text, title, step_reporter(job, 0, STEPS // 2))
    return load_log(estimator, title, log, job, STEPS // 2)


def load_log(estimator: Estimator, title: str, log: Log, job: Job, first_step: int = 0) -> LoadedLog:
    return _loaded(title, log, replay_log(estimator, log.entries, step_reporter(job, first_step)))


class Feed(Protocol):
    """A log that may grow while it is on show. Only one `catch_up` may run at a time."""

    paths: Sequence[Path]
    has_calls: bool
    """This is true once any call is on show."""

    def catch_up(self, job: Job) -> LoadedLog | None:
        """Returns the log as it is now, or None if nothing is new."""


class LogFiles:
    """Reads files and folders, and reads them again when they have changed."""

    def __init__(self, estimator: Callable[[], Estimator], paths: Sequence[Path], title: str = "") -> None:
        self.paths, self.has_calls = paths, True
        self.title = title or paths[0].name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
        self._estimator, self._watch = estimator, LogWatch(paths)

    def load(self, job: Job) -> LoadedLog:
        estimator, paths = self._estimator(), self.paths
        with self._watch.reading():
            log = read_logs(estimator, paths, progress=step_reporter(job, 0, STEPS // 2))
            return load_log(estimator, self.title, log, job, STEPS // 2)

    def catch_up(self, job: Job) -> LoadedLog | None:
        return self.load(job) if self._watch.has_changed() else None


class CapturedCalls:
    """Replays the calls of a capture as they come."""

    def __init__(self, estimator: Estimator, path: Path, simulated: bool) -> None:
        self.arrived: deque[Call] = deque()
        self.paths: Sequence[Path] = (path,)
        self.has_calls, self._simulated = False, simulated
        self._replay, self._sharing = Replay(estimator), Interner()
        self._entries: list[LogEntry] = []

    def catch_up(self, job: Job) -> LoadedLog:
        while self.arrived:
            call = self._sharing.call(self.arrived.popleft())
            self._entries.append(LogEntry(call, CallContext(simulated=self._simulated)))
            self._replay.add(*self._entries[-1])
        return _loaded(self.paths[0].name, Log(list(self._entries), formats=("Capture",)), self._replay)


def _loaded(title: str, log: Log, replay: Replay) -> LoadedLog:
    summary = summarise(replay.reports())
    searchable = [_words(each) for each in summary.reports]
    causes = tables.merged_causes(summary.causes)
    return LoadedLog(title, log, summary, causes, Series(summary), tables.headline(summary), searchable)


def _words(report: CallReport) -> str:
    place = cause_place(report.diagnosis) if report.diagnosis else ""
    call, context = report.call, report.context
    parts = (clock(call.time), tables.outcome_text(report), place, report.model, call.scope, context.conversation)
    return " ".join((*parts, report.purpose, context.subagent, report.session, call.response_id or "")).casefold()
