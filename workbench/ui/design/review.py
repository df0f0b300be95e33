"""The slower reports on a layout are worked out here, off the UI thread, once the edits pause."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from workbench.cache.estimator import Estimator
from workbench.core import figures
from workbench.core.layout import Layout
from workbench.layout.inspection import Inspection
from workbench.layout.questions import Question
from workbench.ui.design.state import DesignState
from workbench.ui.document import Document
from workbench.ui.tasks import Job, Runner, single_shot

if TYPE_CHECKING:
    from workbench.layout.findings import Finding
    from workbench.layout.workload import WorkloadCost

# A review competes with typing for the interpreter, so the pause before it grows with the size of the prompt.
_PAUSE_MILLISECONDS = 100
_LONGEST_PAUSE = 700
_TOKENS_PER_MILLISECOND = 1000


class BackgroundReview(QObject):
    changed = Signal()

    def __init__(self, state: DesignState) -> None:
        super().__init__(state)
        self.findings: tuple[Finding, ...] | None = None
        """These come from the last review of this document. They are out of date unless `is_current` is true."""
        self.cost: WorkloadCost | None = None
        """This is the last replay of this document's workload. It is out of date unless `is_replayed` is true."""
        self.is_replayed = False
        self.cost_if_fixed: float | None = None
        """These are the dollars of a month."""
        self.questions: tuple[Question, ...] = ()
        self.certain = True
        self.cost_is_current = False
        self.prices_loaded = False
        """The price list takes long enough to load that the first paint does not wait for it."""
        self._state = state
        self._document: Document | None = None
        self.reviewed: Inspection | None = None
        """The findings are about this inspection."""
        self._runner = Runner(self)
        self._pause = single_shot(self, self._start)
        state.changed.connect(self._restart)

    @property
    def is_current(self) -> bool:
        return self._state.is_inspected and self.reviewed is self._state.inspection

    @property
    def blamed(self) -> frozenset[str]:
        """Returns the names of the things whose change a finding is about, unless that finding is only advice."""
        if not self.findings:
            return frozenset()
        from workbench.layout.findings import Severity

        serious = (each for each in self.findings if not each.dismissed and each.severity is not Severity.ADVICE)
        return frozenset(source.name for each in serious for source in each.sources)

    def shut_down(self) -> None:
        self._pause.stop()
        self._runner.cancel()

    def _restart(self) -> None:
        state = self._state
        self.shut_down()
        self.cost_is_current = self.is_replayed = False
        if state.document is not self._document or state.problem:
            self._document, self.findings, self.cost, self.cost_if_fixed = state.document, None, None, None
            self.questions, self.certain = (), True
            self.changed.emit()
        if state.inspection and state.is_inspected:
            extra = state.inspection.prompt.tokens // _TOKENS_PER_MILLISECOND
            self._pause.start(min(_PAUSE_MILLISECONDS + extra, _LONGEST_PAUSE))

    def _start(self) -> None:
        if inspection := self._state.inspection:
            work, found = partial(_review, inspection), partial(self._take, inspection)
            self._runner.start(work, self._take_cost, lambda error: self._state.refused.emit(str(error)), found)

    def _take(self, inspection: Inspection, news: "WorkloadCost | tuple[Finding, ...] | None") -> None:
        if news is None:
            self.prices_loaded, self.questions, self.certain = True, inspection.questions, inspection.certain
        elif isinstance(news, tuple):
            self.reviewed, self.findings = inspection, news
        else:
            self.cost, self.is_replayed = news, True
        self.changed.emit()

    def _take_cost(self, cost: float | None) -> None:
        self.cost_if_fixed, self.cost_is_current = cost, True
        self.changed.emit()


def quick_replay(estimator: Estimator, layout: Layout, job: Job) -> "WorkloadCost":
    from workbench.layout.workload import PREVIEW_CALLS, replay

    return replay(estimator, layout, PREVIEW_CALLS, progress=job.check)


def _review(inspection: Inspection, job: Job) -> float | None:
    """Reports None once prices are loaded, then the replay, then the findings.

    Returns the dollars of a month after optimising if they are fewer.
    """
    # These properties are cached, so reading them here spares the UI thread the work.
    _ = inspection.cost, inspection.questions
    job.report(None)
    from workbench.layout.findings import find
    from workbench.layout.optimise import optimise

    job.check()
    job.report(inspection.replayed)
    job.check()
    best = optimise(inspection.estimator, inspection.layout, progress=lambda *_: job.check())
    job.report(find(inspection, best))
    before, after = best.cost_before.per_month, best.cost_after.per_month
    if after is None or not best.changes:
        return None
    visibly_lower = before is None or (after < before and figures.money(after) != figures.money(before))
    return after if visibly_lower else None
