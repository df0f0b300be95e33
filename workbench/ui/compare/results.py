"""These widgets show the verdict above the panes and the list of breaks beside them."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from workbench.core.cause import Cause
from workbench.core.figures import capitalised, plural
from workbench.diagnose import Comparison, Diagnosis, Verdict
from workbench.report.causes import what_and_where
from workbench.report.comparison import break_loss, break_sentence, details, harmless_lines, headline_parts
from workbench.ui.compare.sides import ComparedSides
from workbench.ui.widgets.containers import Callout, CardFrame, clear, column, row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.text import Heading, Label, Tone
from workbench.ui.widgets.token_bar import TokenBar

_TONES: dict[Verdict, Tone] = {
    Verdict.REUSES: "read",
    Verdict.BREAKS: "danger",
    Verdict.REJECTED: "danger",
    Verdict.UNCACHED: "written",
}
_MOST_LISTED = 25


class VerdictCard(CardFrame):
    def __init__(self) -> None:
        self.verdict = Label("Comparing…", "title", "muted")
        self.headline = Label(kind="title", wrap=True, selectable=True)
        self.detail = Label(wrap=True, selectable=True)
        """The view puts this in its panel, where it takes no room from the panes."""
        self.bar = TokenBar()
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.headline.setAlignment(Qt.AlignmentFlag.AlignTop)
        title = row(self.verdict, self.headline, spacing=5, grow=self.headline)
        super().__init__(title, self.bar, spacing=4, margins=(14, 8, 14, 8))

    def show_waiting(self) -> None:
        self.verdict.setText("Comparing…")
        self.verdict.set_tone("muted")
        self.headline.setText("")
        self.detail.setText("")
        self.bar.set_usage(None)

    def show_comparison(self, comparison: Comparison) -> None:
        verdict, rest = headline_parts(comparison)
        self.verdict.setText(verdict)
        self.verdict.set_tone(_TONES[comparison.verdict] if comparison.certain else "written")
        self.headline.setText(rest)
        self.detail.setText(" ".join(details(comparison)))
        self.bar.set_usage(comparison.predicted)
        self.bar.setVisible(comparison.verdict is not Verdict.REJECTED)


class BreakList(QWidget):
    show_requested = Signal(int)
    take_requested = Signal(int)
    """Both signals carry the position of the break in the list."""
    design_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.body = column(spacing=10)
        self.setLayout(self.body)

    def show_compared(self, compared: ComparedSides) -> None:
        clear(self.body)
        harmless = tuple(harmless_lines(compared.comparison))
        for widget in (
            *self._faults(compared),
            *_sentences("Switching from A to B", compared.changeover),
            *_sentences("Differences that cost nothing", harmless),
            *_sentences("Assumed for the next call", compared.assumptions),
        ):
            self.body.addWidget(widget)

    def _faults(self, compared: ComparedSides) -> Iterator[QWidget]:
        comparison = compared.comparison
        if comparison.verdict is Verdict.REUSES:
            yield from _sentences("What breaks the cache", ("Nothing: B reads all that it could.",))
        elif comparison.diagnosis and not comparison.breaks:
            yield Heading("Why B is refused" if comparison.verdict is Verdict.REJECTED else "Why nothing is read")
            yield Callout(*_description(comparison.diagnosis, ""), row(self._design_button(compared), None))
        else:
            yield Heading("What breaks the cache")
        for position, found in enumerate(comparison.breaks[:_MOST_LISTED]):
            yield self._callout(compared, position, found)
        if (more := len(comparison.breaks) - _MOST_LISTED) > 0:
            text = f"And {plural(more, 'more break')}. Next difference goes through them."
            yield Label(text, tone="muted", wrap=True)

    def _callout(self, compared: ComparedSides, position: int, found: Diagnosis) -> Callout:
        number = position + 1
        buttons = []
        if compared.may_take(found):
            caption = "Take A’s breakpoint" if found.cause is Cause.LOOKBACK else "Take A’s version"
            take = Button(
                caption, partial(self.take_requested.emit, position), not position, tip="Changes B, and can be undone"
            )
            take.setAccessibleName(f"{caption} for break {number}")
            buttons.append(take)
        elif not (position or compared.are_two_documents):
            buttons.append(self._design_button(compared))
        if compared.diff.breaks and compared.diff.breaks[position]:
            buttons.append(Button("Show", partial(self.show_requested.emit, position), flat=True))
            buttons[-1].setAccessibleName(f"Show break {number}")
        outlook = Label(f"{break_loss(found, number)}.", tone="muted", wrap=True)
        items = (*_description(found, f"{number} · "), outlook, row(*buttons, None, spacing=4))
        return Callout(*items, tone="written" if position else "danger")

    def _design_button(self, compared: ComparedSides) -> Button:
        return Button("Fix in Design", self.design_requested.emit, primary=not compared.are_two_documents)


def _description(found: Diagnosis, prefix: str) -> tuple[Label, Label]:
    title = prefix + what_and_where(found)
    return Label(title, "strong", wrap=True), Label(break_sentence(found), wrap=True, selectable=True)


def _sentences(heading: str, sentences: tuple[str, ...]) -> Iterator[QWidget]:
    if sentences:
        yield Heading(heading)
    for sentence in sentences[:_MOST_LISTED]:
        yield Label(
            capitalised(sentence) if sentence.startswith("the ") else sentence, tone="muted", wrap=True, selectable=True
        )
    if len(sentences) > _MOST_LISTED:
        yield Label(f"And {len(sentences) - _MOST_LISTED:,} more.", tone="muted")
