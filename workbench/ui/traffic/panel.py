"""The right-hand panel shows the chosen call, the causes by what they lost, and what the log leaves out."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.core.figures import count, estimate, plural
from workbench.diagnose import Blame
from workbench.report import traffic as tables
from workbench.report.causes import cause_name
from workbench.report.quoting import call_name, cause_place
from workbench.report.sentences import words
from workbench.report.traffic import clock, marked, wait
from workbench.traffic import CallReport, CauseTotal, Purpose
from workbench.ui.traffic.cause_lines import CauseLines
from workbench.ui.traffic.loading import LoadedLog
from workbench.ui.widgets.containers import Callout, clear, column, row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.dialogs import show_text
from workbench.ui.widgets.text import ElidedLabel, Heading, Label, Pill, Tone
from workbench.ui.widgets.token_bar import TokenBar

_CAUSES_SHOWN = 8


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

    def __init__(self) -> None:
        super().__init__()
        self.title, self.cause = Label(kind="title"), Pill()
        self.origin, self.bar = ElidedLabel(kind="small", tone="muted"), TokenBar(legend=False)
        self.figures = Label(kind="small", tone="muted", wrap=True)
        self.sentence = Label(wrap=True, selectable=True)
        self.compare = Button("Show in Compare", self.compare_asked.emit, primary=True)
        self.design = Button("Open in Design", self.design_asked.emit)
        top, buttons = row(self.title, self.cause, None), row(self.compare, self.design, None)
        self.setLayout(column(top, self.origin, self.bar, self.figures, self.sentence, buttons, spacing=7))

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
        said = tables.explanation(report)
        self.sentence.setText(" ".join([said, *(each for each in map(words, report.doubts) if each not in said)]))
        self.compare.setVisible(comparable_pair(loaded, report) is not None)
        self.design.setVisible(can_open(report))


class CauseList(QWidget):
    chosen = Signal(int)

    def __init__(self, lines: CauseLines) -> None:
        super().__init__()
        self.lines, self._box = lines, column(spacing=10)
        self.setLayout(column(self._box, lines))

    def set_log(self, loaded: LoadedLog) -> None:
        summary, problems = loaded.summary, loaded.log.problems
        clear(self._box)
        if summary.causes:
            self._box.addWidget(Heading("Causes, by what they lost"))
        for loss in summary.causes[:_CAUSES_SHOWN]:
            self._box.addWidget(self._callout(loss))
        notes = [*loaded.log.notes, *map(words, summary.notes)]
        if len(summary.causes) > _CAUSES_SHOWN:
            notes.insert(0, f"The table also has {plural(len(summary.causes) - _CAUSES_SHOWN, 'smaller cause')}.")
        if notes or problems:
            self._box.addWidget(Heading("About this log"))
        if problems:
            listing = partial(show_text, self, "What could not be read", "\n".join(map(str, problems)))
            unread = Label(f"{plural(len(problems), 'part')} of it could not be read.", wrap=True)
            self._box.addWidget(Callout(unread, row(Button("List them", listing), None)))
        for note in notes:
            self._box.addWidget(Label(note, "small", "muted", wrap=True))
        self.lines.show_links()

    def _callout(self, loss: CauseTotal) -> Callout:
        began, found = loss.reports[0], loss.diagnosis
        tone = _tone(found.blame, loss.tokens)
        lost = Label(tables.lost_text(loss.dollars) if loss.tokens else "", "strong", tone)
        extent = Label(f"{plural(len(loss.reports), 'call')} · {tables.BLAME_NAMES[found.blame]}", "small", "muted")
        start = Button(f"From {call_name(began.index)}", partial(self.chosen.emit, began.index), flat=True)
        title = row(ElidedLabel(cause_name(found), "strong"), None, lost, margins=(0, 0, 9, 0))
        place = [ElidedLabel(f"in {where}", "small")] if (where := cause_place(found)) else []
        return Callout(title, *place, self.lines.links(loss), row(extent, None, start), tone=tone)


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
        lines.append(f"Lost: {estimate(report.lost_tokens)} tokens, {tables.lost_text(report.lost_cost)}")
    if context.covers > 1:
        lines.append(f"The total of {plural(context.covers, 'call')}")
    if report.call.first_token is not None:
        lines.append(f"First token: {wait(report.call.first_token)}")
    if report.purpose is not Purpose.MAIN:
        named = context.subagent or context.side_call
        lines.append(f"Purpose: {report.purpose}" + (f" ({named})" if named and named != report.purpose else ""))
    if report.session:
        lines.append(f"Session: {report.session}")
    conversation = f"Conversation {report.conversation:,}" if report.conversation else ""
    source = f"Line {context.line:,} of {Path(context.file).name}" if context.line else ""
    return [*lines, " · ".join(filter(None, (conversation, source)))] if conversation or source else lines
