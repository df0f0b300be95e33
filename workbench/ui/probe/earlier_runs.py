"""This list of earlier runs lets the user reopen, rerun, compare, label, delete and export them."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTableWidget, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.figures import call_cost, percent, plural, sentence
from workbench.core.run import Run
from workbench.files.history import History, RunSummary
from workbench.files.history_export import export_runs
from workbench.report.probe import side_by_side, when
from workbench.ui.probe.results import step_document
from workbench.ui.tasks import Runner
from workbench.ui.widgets.containers import CardFrame, column, row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.dialogs import Dialog, ask_text, choose, choose_save_path, confirm
from workbench.ui.widgets.tables import Table
from workbench.ui.widgets.text import Heading, Label
from workbench.ui.workspace import Workspace

_HEADINGS = ("Sent", "Request", "To", "Hit rate", "Cost")
_MOST_ROWS = 8
_MOST_LISTED = 1000
_EMPTY = "Every run is kept here, to reopen, rerun, compare and export."


class EarlierRuns(QWidget):
    opened = Signal(object)
    rerun_requested = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._history = workspace, History()
        self._summaries: list[RunSummary] = []
        self._listing, self._working = Runner(self), Runner(self)
        self.table = Table("Earlier runs", _HEADINGS, stretch=[1], figures=[3, 4])
        self.table.make_sortable()
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.setSelectionMode(QTableWidget.SelectionMode.ExtendedSelection)
        self.table.itemSelectionChanged.connect(self._enable)
        self.table.activated.connect(lambda: self._with_runs(self.opened.emit, 1))
        self.note = Label(_EMPTY, tone="muted", wrap=True, selectable=True)
        self.buttons = {
            "Open": Button("Open", lambda: self._with_runs(self.opened.emit, 1), flat=True),
            "Rerun": Button("Rerun", lambda: self._with_runs(self.rerun_requested.emit, 1), flat=True),
            "Compare": Button("Compare", lambda: self._with_runs(self._compare, 2), flat=True, tip="Select two runs"),
            "Label": Button("Label…", self._label, flat=True),
            "Export": Button("Export…", self._export, flat=True, tip="The selected runs, or all"),
            "Delete": Button("Delete…", self._delete, flat=True),
        }
        heading = row(Heading("Earlier runs"), None, *self.buttons.values(), spacing=0)
        self.setLayout(column(heading, CardFrame(self.table, self.note), spacing=4))
        self._show([])

    def refresh(self) -> None:
        self._listing.start(lambda _: self._history.summaries(), self._show, self._show_trouble)

    def _show(self, summaries: list[RunSummary]) -> None:
        self._summaries = summaries[:_MOST_LISTED]
        self.table.clearSelection()
        self.table.setRowCount(len(self._summaries))
        for position, each in enumerate(self._summaries):
            to = "Sandbox" if each.simulated else each.host
            rate = "stopped" if each.stopped else percent(each.hit_rate)
            name = " · ".join(filter(None, (each.label, each.title)))
            cells = (when(each.time), name, to, rate, "simulated" if each.simulated else call_cost(each.cost))
            self.table.set_row(position, cells, tip=f"{each.title}\n{each.plan}\n{each.stopped}".strip())
            self.table.set_sort_key(position, 0, each.time.timestamp())
        self.table.fit_height(_MOST_ROWS)
        self.table.setVisible(bool(summaries))
        self.note.setText(f"`workbench history list` has all {len(summaries):,}." if summaries else _EMPTY)
        self.note.set_tone("muted")
        self.note.setVisible(not 0 < len(summaries) <= _MOST_LISTED)
        self._enable()

    def _show_trouble(self, error: WorkbenchError) -> None:
        self._show([])
        self.note.setText(sentence(error))
        self.note.set_tone("danger")

    def _selected(self) -> list[RunSummary]:
        """Returns the selected runs, oldest first."""
        return sorted(self._summaries[index.row()] for index in self.table.selectionModel().selectedRows())

    def _enable(self) -> None:
        chosen = len(self._selected())
        wanted = {"Compare": chosen == 2, "Export": bool(self._summaries), "Delete": chosen > 0}
        for name, button in self.buttons.items():
            button.setEnabled(wanted.get(name, chosen == 1))
            button.setVisible(bool(self._summaries))

    def _with_runs(self, use: Callable[..., object], wanted: int) -> None:
        ids = [each.id for each in self._selected()]
        if len(ids) == wanted:
            self._working.start(lambda _: [self._history.load(run_id) for run_id in ids], lambda runs: use(*runs))

    def _compare(self, first: Run, second: Run) -> None:
        dialog = Dialog(self, "Two runs", accept="Compare their requests", cancel="Close", width=720)
        table = Table("Two runs", ("", "Earlier", "Later"), stretch=[1, 2])
        table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for position, cells in enumerate(side_by_side(first, second)):
            table.set_row(position, cells, tip="")
        table.fit_height(15)
        dialog.body.addWidget(CardFrame(table))
        if dialog.ask():
            a, b = (step_document(run, run.steps[0], run.label or when(run.time)) for run in (first, second))
            self._workspace.show_compare(a, b)

    def _label(self) -> None:
        (chosen,) = self._selected()
        label = ask_text(self, "Label this run", "Your name for this version of the prompt", chosen.label)
        if label is not None:
            self._working.start(lambda _: self._history.set_label(chosen.id, label.strip()), lambda _: self.refresh())

    def _delete(self) -> None:
        ids = [each.id for each in self._selected()]
        if confirm(self, f"Delete {plural(len(ids), 'run')}?", "The requests and replies go too, for good.", "Delete"):
            self._working.start(lambda _: self._history.delete(*ids), lambda _: self.refresh())

    def _export(self) -> None:
        ids = [each.id for each in self._selected()]
        title = f"Export {plural(len(ids), 'run') if ids else 'all runs'}"
        text = "CSV holds the figures. A log also holds the prompts, and opens in Traffic."
        form = choose(self, title, text, ["CSV", "Log"])
        if form and (path := choose_save_path(self, title, "probes.csv" if form == "CSV" else "probes.jsonl")):
            self._working.start(
                lambda _: export_runs(self._history, ids, path, as_csv=form == "CSV"),
                lambda _: self._workspace.set_status(f"Wrote {path.name}"),
            )
