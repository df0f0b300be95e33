"""This panel lists the findings with their fixes, starting with the one that costs most."""

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QMouseEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from workbench.core.layout import Layout
from workbench.report.sentences import words
from workbench.ui.design.review import BackgroundReview
from workbench.ui.design.state import DesignState
from workbench.ui.source.links import SourceLinks, choose_source_folder
from workbench.ui.widgets.containers import Callout, clear, column, heading_row, row
from workbench.ui.widgets.controls import Button, action
from workbench.ui.widgets.text import Label, Tone, menu_text, tooltip

if TYPE_CHECKING:
    from workbench.layout.findings import Finding, Fix

_FOLDED = 2
_MOST = 40
_WIDEST_BESIDE = 215


class FindingsPanel(QWidget):
    revealed = Signal()
    listed = Signal()

    def __init__(self, state: DesignState, review: BackgroundReview, optimise: Button) -> None:
        super().__init__()
        self._state, self._review, self._optimise = state, review, optimise
        self._unfolded = False
        self._awaited: tuple[str, bool] | None = None
        """This fix was asked for while the findings were out of date."""
        self.entries: list[FindingCallout] = []
        self.fix_first = action(self, "Preview the first fi&x…", self._fix_first, "F8")
        self.none = Label(tone="muted", wrap=True)
        self.found = Label(kind="small", tone="muted", wrap=True, selectable=True)
        """This gives the cause that Traffic or Compare found."""
        self.found.setContentsMargins(0, 0, 0, 6)
        self.more = Button("", self._fold, flat=True)
        tip = "Names the line to change. A click on it opens that file's prompt, and a fix can be written back to it."
        choose_folder = partial(choose_source_folder, self, state.workspace)
        self.locate = Button("Find the lines in your program's folder…", choose_folder, flat=True, tip=tip)
        self.locate.setProperty("flush", True)
        self._box = column(spacing=10)
        self.setLayout(
            column(
                heading_row("What to change", optimise),
                self.found,
                self.none,
                self._box,
                row(self.more, None),
                row(self.locate, None),
                spacing=4,
            )
        )
        review.changed.connect(self._refresh)
        state.changed.connect(self._forget)
        state.workspace.source_folder_changed.connect(self._refresh)
        state.workspace.state_changed.connect(self._say_all_clear)
        self.fix_first.setEnabled(False)

    def fix(self, key: str, other: bool = False) -> None:
        """Applies a finding's fix, or its `other` one. A fix that moves or changes any text is previewed first."""
        from workbench.ui.design.dialogs.edits import FixDialog

        if not self._review.is_current:
            self._awaited = (key, other)
            return
        finding, document, inspection = self._find(key), self._state.document, self._review.reviewed
        if document and inspection and finding and (fix := finding.other_fix if other else finding.fix):
            if _changes_text(document.layout, fix.layout):
                FixDialog(inspection, self, document, finding, other).run()
            else:
                self._state.edit(words(fix.label), lambda _: fix.layout)
                self._state.told.emit(" ".join(words(change) for change in fix.changes))

    def caption(self, fix: "Fix") -> str:
        previews = self._review.reviewed and _changes_text(self._review.reviewed.layout, fix.layout)
        return "Preview the change…" if previews else menu_text(words(fix.label))

    def toggle(self, finding: "Finding") -> None:
        self._state.toggle_dismissed("finding", finding.key, finding.dismissed)

    def reveal(self, key: str) -> None:
        if self._review.is_current and (finding := self._find(key)):
            inside = (each for each in finding.sources if each.index == finding.index and not each.path)
            self._state.select_at(finding.index, next((each.span[0] for each in inside if each.span), None))
            self.revealed.emit()

    def _find(self, key: str) -> "Finding | None":
        return next((finding for finding in self._review.findings or () if finding.key == key), None)

    def _first_fixable(self) -> "Finding | None":
        return next((each for each in self._review.findings or () if each.fix and not each.dismissed), None)

    def _fix_first(self) -> None:
        if finding := self._first_fixable():
            self.fix(finding.key)

    def _forget(self) -> None:
        self._awaited, document = None, self._state.document
        self.found.setText(
            document.found if document and not (document.modified or document.undo_stack.count()) else ""
        )
        self.found.setVisible(bool(self.found.text()))

    def _fold(self) -> None:
        self._unfolded = not self._unfolded
        self._refresh()

    def _refresh(self) -> None:
        findings = self._review.findings
        live = [finding for finding in findings or () if not finding.dismissed]
        self._list(list(findings or ())[:_MOST] if self._unfolded else live[:_FOLDED])
        self._say_all_clear()
        self.none.setVisible(not live)
        further, dismissed = max(0, len(live) - _FOLDED), len(findings or ()) - len(live)
        counts = [f"{number} {word}" for number, word in ((further, "more"), (dismissed, "dismissed")) if number]
        self.more.setText("Show fewer" if self._unfolded else f"Show {' and '.join(counts)}")
        self.more.setVisible(bool(counts))
        document = self._state.document
        has_no_lines = bool(
            document and not (document.template or document.example or self._state.workspace.source_folder)
        )
        self.locate.setVisible(has_no_lines and any(each.sources for each in live))
        self.fix_first.setEnabled(self._first_fixable() is not None)
        if self._awaited and self._review.is_current:
            awaited, self._awaited = self._awaited, None
            self.fix(*awaited)

    def _say_all_clear(self) -> None:
        looking = "" if self._state.problem else "Looking…"
        self.none.setText(looking if self._review.findings is None else self._all_clear())

    def _all_clear(self) -> str:
        """A template's prompt is repaired only once its file, and any code that sends it, have the change too."""
        document = self._state.document
        if document and document.steps:
            return "Nothing here, but your code still needs a change. Click “Not repaired yet…” to see it."
        if document and document.template and document.modified:
            return "Nothing more. Click “Apply to file…” to write your changes."
        if document and document.modified and document.layout.is_learned:
            return "Nothing more. To patch your own file, open it, or click one of its lines in Traffic."
        return "Nothing to fix was found" + ("." if self._review.certain else ", if all other text stays the same.")

    def _list(self, findings: "list[Finding]") -> None:
        """Shows the findings. Their widgets are reused, so that none is pulled from under the pointer or the focus."""
        if [entry.finding.key for entry in self.entries] != [finding.key for finding in findings]:
            clear(self._box)
            self.entries = [FindingCallout(self, finding, SourceLinks(self._state.workspace)) for finding in findings]
            for entry in self.entries:
                self._box.addWidget(entry)
            stops = [
                self._optimise,
                *(
                    stop
                    for entry in self.entries
                    for stop in (entry, entry.source.link, entry.fix, entry.dismiss, entry.other)
                ),
            ]
            for earlier, later in pairwise(stops):
                self.setTabOrder(earlier, later)
            self.listed.emit()
        for entry, finding in zip(self.entries, findings, strict=True):
            entry.show_finding(finding)


def _changes_text(before: Layout, after: Layout) -> bool:
    return [block.text for block in before.outline.blocks] != [block.text for block in after.outline.blocks]


class FindingCallout(Callout):
    def __init__(self, panel: FindingsPanel, finding: "Finding", source: SourceLinks) -> None:
        super().__init__()
        self.finding, self.source = finding, source
        self._reveal, self._caption = partial(panel.reveal, finding.key), panel.caption
        self.other = Button("Or refer to it by name…", partial(panel.fix, finding.key, True), flat=True)
        self.title = Label(kind="strong", wrap=True)
        self.detail = Label(tone="muted", wrap=True)
        self.fix = Button("", partial(panel.fix, finding.key), primary=True)
        self.fix.setMinimumWidth(60)
        self.dismiss = Button("", lambda: panel.toggle(self.finding), flat=True)
        self.body.addWidget(self.title)
        self.body.addWidget(self.source)
        self.body.addWidget(self.detail)
        self.body.addSpacing(2)
        self._buttons = row(self.fix, self.dismiss, None, spacing=4)
        for button in (self.fix, self.dismiss):
            self._buttons.setAlignment(button, Qt.AlignmentFlag.AlignLeft)
        self.body.addLayout(self._buttons)
        self.body.addLayout(row(self.other, None))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_finding(self, finding: "Finding") -> None:
        from workbench.layout.findings import Severity
        from workbench.report.findings import detail

        self.finding = finding
        tone: Tone = "muted" if finding.dismissed else "written" if finding.severity is Severity.ADVICE else "danger"
        self.set_tone(tone)
        self.title.setText(words(finding.problem))
        self.detail.setText(detail(finding))
        self.detail.setVisible(not finding.dismissed)
        self.fix.setText(self._caption(finding.fix) if finding.fix else "")
        self.other.setText("Or refer to it by name…" if finding.fix else "Refer to it by name…")
        self.other.setVisible(finding.other_fix is not None and not finding.dismissed)
        steps = "\n".join(words(change) for change in finding.fix.changes) if finding.fix else ""
        self.fix.setToolTip(tooltip(steps))
        self.fix.setAccessibleDescription(steps)
        self.fix.setVisible(finding.fix is not None and not finding.dismissed)
        self.dismiss.setText("Restore" if finding.dismissed else "Dismiss")
        long = self.fix.sizeHint().width() > _WIDEST_BESIDE
        self._buttons.setDirection(QBoxLayout.Direction.TopToBottom if long else QBoxLayout.Direction.LeftToRight)
        self.setAccessibleName(f"{self.title.text()}. {self.detail.text()}")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._reveal()

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self._reveal()
