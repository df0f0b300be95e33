"""The right-hand panel shows what to fix, the chosen call, the other causes, and what the log leaves out."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.core.figures import count, estimate, plural
from workbench.diagnose import Blame
from workbench.files.settings import Settings
from workbench.report import traffic as tables
from workbench.report.causes import remedy, what_and_where
from workbench.report.quoting import call_name
from workbench.report.sentences import words
from workbench.report.traffic import clock, marked, wait
from workbench.traffic import CallReport, CauseTotal, LogSummary, Purpose
from workbench.ui.traffic.cause_lines import CauseLines
from workbench.ui.traffic.loading import LoadedLog
from workbench.ui.widgets.containers import Callout, Item, as_widget, clear, column, row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.dialogs import show_text
from workbench.ui.widgets.fold import Fold
from workbench.ui.widgets.text import ElidedLabel, Heading, Label, Pill, Tone
from workbench.ui.widgets.token_bar import TokenBar

_CAUSES_SHOWN = 7
_FIXABLE = (Blame.REQUEST, Blame.TIMING, Blame.ROUTING)


def comparable_pair(loaded: LoadedLog | None, report: CallReport | None) -> tuple[CallReport, CallReport] | None:
    """Returns the earlier call and this one, if the log holds the requests of both."""
    if loaded is None or report is None or report.earlier is None:
        return None
    pair = (loaded.summary.reports[report.earlier], report)
    return pair if all(map(can_open, pair)) else None


def can_open(report: CallReport) -> bool:
    return report.call.request is not None and not report.unreadable


class CallDetails(QWidget):
    compare_asked = Signal()
    design_asked = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.title, self.cause = Label(kind="title"), Pill()
        self.origin, self.bar = ElidedLabel(kind="small", tone="muted"), TokenBar(legend=False)
        self.figures = Label(kind="small", tone="muted", wrap=True)
        self.sentence = Label(wrap=True, selectable=True)
        self.compare = Button(
            "Show in Compare", self.compare_asked.emit, tip="See where it differs from the call before"
        )
        self.design = Button("Open in Design", self.design_asked.emit)
        figures = Fold("Tokens and origin", self.figures, settings, "call_figures")
        top, buttons = row(self.title, self.cause, None), row(self.compare, self.design, None)
        self.setLayout(column(top, self.origin, self.bar, self.sentence, buttons, figures, spacing=7))

    def show_call(self, loaded: LoadedLog, report: CallReport) -> None:
        outcome, found = tables.outcome_text(report), report.diagnosis
        self.title.setText(call_name(report.index).capitalize())
        self.cause.setText(outcome)
        self.cause.setVisible(bool(outcome))
        self.cause.set_tone(_tone(found.blame, report.lost_tokens) if found else "danger")
        self.origin.setText(" · ".join(filter(None, (clock(report.call.time), report.model))))
        self.bar.set_usage(report.usage, estimated=report.observed is None)
        self.bar.setVisible(report.usage is not None)
        self.figures.setText("\n".join(_figures(report)))
        said = tables.explanation_and_remedy(report)
        self.sentence.setText(" ".join([said, *(each for each in map(words, report.doubts) if each not in said)]))
        self.compare.setVisible(comparable_pair(loaded, report) is not None)
        self.design.setVisible(can_open(report))


class CauseList(QWidget):
    """The cause to act on stands apart, in `first`, so that the page can put it at the top of the panel."""

    chosen = Signal(int)
    fix_asked = Signal(object)
    """This carries a `CauseTotal`."""
    what_if_asked = Signal()

    def __init__(self, lines: CauseLines) -> None:
        super().__init__()
        self.lines, self._first, self._box = lines, column(), column(spacing=10)
        self.first = as_widget(column(self._first, lines, spacing=6))
        self.setLayout(self._box)

    def set_log(self, loaded: LoadedLog) -> None:
        summary, problems, first = loaded.summary, loaded.log.problems, cause_to_act_on(loaded.causes)
        clear(self._first)
        clear(self._box)
        if first:
            self._first.addWidget(Heading("What to fix" if first.diagnosis.blame in _FIXABLE else "The main cause"))
            self._first.addWidget(self._callout(summary, first, is_first=True))
        others = [loss for loss in loaded.causes if loss is not first]
        if others:
            self._box.addWidget(Heading("Other causes" if first else "Calls that read less"))
        for loss in others[:_CAUSES_SHOWN]:
            self._box.addWidget(self._callout(summary, loss, is_first=False))
        notes = [*loaded.log.notes, *map(words, summary.notes), *tables.pace_notes(summary)]
        if len(others) > _CAUSES_SHOWN:
            notes.insert(0, f"The table also has {plural(len(others) - _CAUSES_SHOWN, 'smaller cause')}.")
        if notes or problems:
            self._box.addWidget(Heading("About this log"))
        if problems:
            listing = partial(show_text, self, "What could not be read", "\n".join(map(str, problems)))
            unread = Label(f"{plural(len(problems), 'part')} of it could not be read.", wrap=True)
            self._box.addWidget(Callout(unread, row(Button("List them", listing), None)))
        for note in notes:
            self._box.addWidget(Label(note, "small", "muted", wrap=True))
        self.lines.show_links()

    def _callout(self, summary: LogSummary, loss: CauseTotal, is_first: bool) -> Callout:
        began, found = loss.reports[0], loss.diagnosis
        tone, extent = _tone(found.blame, loss.tokens), plural(len(loss.reports), "call")
        items: list[Item] = [Label(what_and_where(found), "strong", wrap=True)]
        if loss.tokens:
            cost = tables.ongoing(summary, loss.dollars)
            lost = f"{estimate(loss.tokens)} tokens" if loss.dollars is None else cost
            items.append(Label(f"{extent} · loses {lost}", tone=tone, wrap=True))
            items.append(Label(remedy(found), tone="text" if is_first else "muted", wrap=True))
        else:
            items.append(Label(f"{extent} · {tables.BLAME_NAMES[found.blame]}", tone="muted", wrap=True))
        start = Button(f"Show {call_name(began.index)}", partial(self.chosen.emit, began.index), flat=True)
        start.setProperty("flush", True)
        step = self._next_step(loss, is_first) if loss.tokens else None
        buttons = row(*filter(None, [step]), start, None, spacing=12)
        return Callout(*items, self.lines.links(loss), buttons, tone=tone)

    def _next_step(self, loss: CauseTotal, primary: bool) -> Button | None:
        if loss.diagnosis.blame is Blame.TIMING:
            return Button("See what would help", self.what_if_asked.emit, primary)
        if loss.diagnosis.blame is Blame.REQUEST and can_open(loss.reports[0]):
            return Button("Fix in Design", partial(self.fix_asked.emit, loss), primary)
        return None


def cause_to_act_on(causes: Sequence[CauseTotal]) -> CauseTotal | None:
    """Returns the dearest cause that the user can do something about, or else the dearest of all."""
    losses = [loss for loss in causes if loss.tokens]
    return min(losses, key=lambda loss: loss.diagnosis.blame not in _FIXABLE, default=None)


def _tone(blame: Blame, tokens: int) -> Tone:
    return "danger" if blame is Blame.REQUEST else "written" if tokens else "muted"


def _figures(report: CallReport) -> list[str]:
    usage, context, lines = report.usage, report.context, []
    if usage:
        parts = ((usage.read, "read"), (usage.write, "written"), (usage.uncached, "uncached"))
        known = [f"{marked(count(each), report.observed is None)} {name}" for each, name in parts if each is not None]
        kind = "Predicted" if report.observed is None else "Simulated" if context.simulated else "Measured"
        lines.append(f"{kind}: {', '.join(known)}")
    if report.observed and report.predicted:
        lines.append(f"Predicted: {estimate(report.predicted.read)} read, {estimate(report.predicted.write)} written")
    if report.lost_tokens:
        lines.append(f"Lost: {estimate(report.lost_tokens)} tokens")
    if context.covers > 1:
        lines.append(f"The total of {plural(context.covers, 'call')}")
    if report.call.first_token is not None:
        lines.append(f"First token: {wait(report.call.first_token)}")
    if report.purpose is not Purpose.MAIN:
        named = context.subagent or context.side_call
        lines.append(
            tables.PURPOSE_NAMES[report.purpose] + (f" ({named})" if named and named != report.purpose else "")
        )
    if report.session:
        lines.append(f"Session {report.session}")
    conversation = f"Conversation {report.conversation:,}" if report.conversation else ""
    source = f"Line {context.line:,} of {Path(context.file).name}" if context.line else ""
    return [*lines, " · ".join(filter(None, (conversation, source)))] if conversation or source else lines
