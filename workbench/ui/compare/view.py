"""The Compare view answers whether B can read what A cached."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction, QKeySequence, QShowEvent
from PySide6.QtWidgets import QApplication, QStackedLayout

from workbench.core.layout import Layout
from workbench.layout.take_version import take_version
from workbench.report.causes import what_and_where
from workbench.report.comparison_markdown import as_markdown
from workbench.ui.compare.diff_model import A, B
from workbench.ui.compare.pane_area import PaneArea
from workbench.ui.compare.results import BreakList, VerdictCard
from workbench.ui.compare.side_chooser import SideChooser
from workbench.ui.compare.sides import ComparedSides, Side, compare_sides
from workbench.ui.document import Document
from workbench.ui.tasks import Runner, single_shot
from workbench.ui.view import View
from workbench.ui.widgets.containers import EmptyState, ViewFrame, column, row
from workbench.ui.widgets.controls import Button, action
from workbench.ui.widgets.dialogs import choose_files
from workbench.ui.widgets.text import restyle
from workbench.ui.workspace import Workspace

_SLOW_MILLISECONDS = 200


class CompareView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.compared: ComparedSides | None = None
        self.chooser = SideChooser(self, workspace)
        self.runner, self.edits = Runner(self), Runner(self)
        self.summary, self.area, self.breaks = VerdictCard(), PaneArea(self.chooser, workspace.settings), BreakList()
        self.probe_button = Button("Probe A, then B", self.probe, tip="Send both, and see what B really reads")
        self.layout_button = Button(
            "Make a layout", self.make_layout, primary=True, tip="Open B in Design, with what differs as its variables"
        )
        self._open_button = Button("Open two files…", self._open, primary=True)
        self._stale = True
        self._watched: list[Document] = []
        self._slow = single_shot(self, self.summary.show_waiting, _SLOW_MILLISECONDS)
        self._pages = QStackedLayout(self)
        self._build()
        self._connect()

    def _build(self) -> None:
        frame = ViewFrame(panel_width=300)
        frame.main.setContentsMargins(14, 10, 6, 6)
        frame.main.setSpacing(8)
        frame.main.addLayout(row(self.summary, margins=(0, 0, 8, 0)))
        frame.main.addWidget(self.area, 1)
        frame.panel.addSpacing(6)
        frame.panel.addLayout(row(self.layout_button, self.probe_button, None))
        frame.panel.addLayout(column(self.summary.detail, self.breaks, None))
        text = "Drop two requests here, or paste one and then the other, to see whether the second reads the cache."
        self.empty = EmptyState("Nothing to compare yet", text, self._open_button)
        self._pages.addWidget(frame)
        self._pages.addWidget(self.empty)

    def _connect(self) -> None:
        self.chooser.changed.connect(self.refresh)
        self.chooser.changed.connect(self.subject_changed)
        self.workspace.estimates_changed.connect(self.refresh)
        self.area.mode.changed.connect(self.refresh)
        self.area.position_changed.connect(self.set_status)
        self.breaks.show_requested.connect(self.show_break)
        self.breaks.take_requested.connect(self.take)
        self.breaks.design_requested.connect(self._open_in_design)
        self.runner.busy_changed.connect(lambda busy: self._slow.start() if busy else self._slow.stop())

    def take_focus(self) -> None:
        """A focus proxy would do this too, but the Tab key would then skip all that stands before the panes."""
        (self.area.panes if self.chooser.sides else self._open_button).setFocus()

    def show_documents(self, a: Document, b: Document | None) -> None:
        self.chooser.show(a, b)

    def shown_pair(self) -> tuple[Document, Document] | None:
        sides = self.chooser.sides
        return (sides[A].document, sides[B].document) if sides and sides[A].document is not sides[B].document else None

    def take_files(self, paths: Sequence[Path]) -> bool:
        if len(paths) == 1:
            self.chooser.open_path(None, paths[0])
        return len(paths) == 1

    def take_text(self, text: str) -> bool:
        self.chooser.open_text(None, text)
        return True

    def shown_documents(self) -> Sequence[Document]:
        return list(dict.fromkeys(side.document for side in self.chooser.sides or ()))

    def probe_targets(self) -> tuple[Document, Document | None] | None:
        if not (sides := self.chooser.sides):
            return None
        a, b = sides
        if b.next_call and a == b._replace(next_call=False):
            return a.document, None
        if not self.compared or self.compared.sides != sides:
            return a.document, b.document
        pair = self.compared.comparison.pair
        first, second = (
            side.document if side == Side(side.document) else Document(Layout.of(prompt.outline), side.name)
            for side, prompt in zip(sides, (pair.a, pair.b), strict=True)
        )
        return first, second

    def menu_actions(self) -> Sequence[QAction | None]:
        area, chooser, keys = self.area, self.chooser, QKeySequence.StandardKey
        return (
            action(self, "&Next difference", partial(area.panes.step, 1), "Alt+Down"),
            action(self, "&Previous difference", partial(area.panes.step, -1), "Alt+Up"),
            action(self, "Fi&rst difference", self._show_first, "Alt+Home"),
            action(self, "&Find…", area.find_bar.open_bar, keys.Find),
            action(self, "Find ne&xt", partial(area.find_bar.step, 1), keys.FindNext),
            action(self, "Prompt or w&hole file", lambda: area.mode.set_index(1 - area.mode.index), "Ctrl+M"),
            action(self, "Show or hide the b&ytes", area.bytes.toggle, "Ctrl+B"),
            None,
            action(self, "S&wap A and B", chooser.swap, "Ctrl+Shift+X"),
            action(self, "B against its next &call", chooser.against_itself),
            action(self, "B against its &saved state", chooser.against_saved),
            action(self, "B against a &duplicate", chooser.against_duplicate),
            action(self, "B against a &git revision…", chooser.against_revision),
            None,
            action(self, "Make a &layout", self.make_layout, "Ctrl+Shift+L"),
            action(self, "&Take A’s version of the first break", partial(self.take, 0), "F8"),
            action(self, "Copy the report as &Markdown", self.copy_report, "Ctrl+Shift+C"),
        )

    def shut_down(self) -> None:
        for runner in self.findChildren(Runner):
            runner.finish()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self.refresh()

    def refresh(self) -> None:
        sides = self.chooser.sides
        self._watch([side.document for side in sides or ()])
        self._stale = not self.isVisible()
        if self._stale:
            return
        self._pages.setCurrentIndex(0 if sides else 1)
        if sides is None:
            self.runner.cancel()
            self.compared = None
            self.set_status("")
            return
        self._show_names()
        layouts = (sides[A].layout, sides[B].layout)
        as_files, are_versions = self.area.mode.index == 1, self.chooser.are_versions
        self.runner.start(
            lambda job: compare_sides(self.workspace.estimator, sides, layouts, as_files, are_versions, job.check),
            self._show,
        )

    def _watch(self, documents: list[Document]) -> None:
        for document in self._watched:
            document.changed.disconnect(self.refresh)
            document.state_changed.disconnect(self._follow_state)
        self._watched = list(dict.fromkeys(documents))
        for document in self._watched:
            document.changed.connect(self.refresh)
            document.state_changed.connect(self._follow_state)

    def _follow_state(self) -> None:
        """Saving changes what stands on a side that shows the saved state."""
        self._show_names()
        if any(side.saved for side in self.chooser.sides or ()):
            self.refresh()

    def _show_names(self) -> None:
        for picker, side in zip(self.area.pickers, self.chooser.sides or (), strict=False):
            picker.show_side(side)

    def _show(self, result: ComparedSides) -> None:
        self.compared = result
        self.summary.show_comparison(result.comparison)
        self.summary.setAccessibleName(result.message)
        self.breaks.show_compared(result)
        self.layout_button.setVisible(result.are_two_documents)
        # Where B can simply take A's version, that is the next step.
        restyle(self.layout_button, "primary", not any(map(result.may_take, result.comparison.breaks[:1])))
        self.area.set_diff(result.diff)

    def show_break(self, position: int) -> None:
        if self.compared and (cursor := self.compared.diff.breaks[position]):
            self.area.panes.go_to(cursor)
            self.area.panes.setFocus()

    def _show_first(self) -> None:
        if self.compared and self.compared.diff.first:
            self.area.panes.go_to(self.compared.diff.first)

    def take(self, position: int) -> None:
        """Repairs B for one break, as one step that can be undone."""
        if (shown := self.compared) is None:
            return
        pair, document = shown.comparison.pair, shown.sides[B].document
        found = next(iter(shown.comparison.breaks[position:]), None)
        if not (found and shown.may_take(found)):
            self.workspace.set_status("Only an accidental edit can be taken from A. Try Make a layout")
            return

        def apply(repaired: Layout) -> None:
            if document.layout is shown.layouts[B]:
                self.workspace.adopt(document)
                document.apply("Take A’s version", repaired)
                self.area.panes.setFocus()

        self.edits.start(lambda job: take_version(*shown.layouts, pair, found), apply)

    def make_layout(self) -> None:
        if (shown := self.compared) is None:
            return
        pair, found = shown.comparison.pair, _found(shown)
        self.workspace.make_layout(shown.sides[B].document.title, pair.a.outline, pair.b.outline, found)

    def probe(self) -> None:
        if targets := self.probe_targets():
            self.workspace.show_probe(*targets)

    def copy_report(self) -> None:
        if shown := self.compared:
            names = (shown.sides[A].name, shown.sides[B].name)
            remarks = (*shown.assumptions, *shown.changeover)
            QApplication.clipboard().setText(as_markdown(shown.comparison, names, remarks))
            self.workspace.set_status("Copied the report")

    def _open_in_design(self) -> None:
        if document := self.edited_document():
            document.found = _found(self.compared) if self.compared else ""
            self.workspace.show_design(document)

    def _open(self) -> None:
        if (paths := choose_files(self, "Open A and B")) and not self.take_files(paths):
            self.workspace.open_paths(paths)


def _found(shown: ComparedSides) -> str:
    """Returns the line that reminds the user in Design of why they came."""
    found = shown.comparison.diagnosis
    return f"Compare found a miss. {what_and_where(found)}." if found else ""
