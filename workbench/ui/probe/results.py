"""This widget shows a run: its totals, its calls, what the chosen call means, and the replies."""

from collections.abc import Sequence
from datetime import UTC, datetime

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from workbench.core.figures import call_cost, percent, plural
from workbench.core.layout import Layout
from workbench.core.run import ProbeStep, Run, StepResult
from workbench.core.usage import Usage
from workbench.dialects.split import split
from workbench.files.json_text import dump_json
from workbench.report.probe import NOTHING, changes_sentence, first_token_times, raw_details, spending, when
from workbench.ui.document import Document
from workbench.ui.probe.calls_table import ProbeCallsTable
from workbench.ui.widgets.containers import CardFrame, StatTile, TileRow, as_widget, clear, column, row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.dialogs import show_text
from workbench.ui.widgets.text import ElidedLabel, Label, Pill
from workbench.ui.workspace import Workspace


class RunResults(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.run: Run | None = None
        self._sending = False
        self.title, self.source = ElidedLabel(kind="strong"), Pill()
        self.tiles = [StatTile(caption) for caption in ("Hit rate", "Spent", "With no cache", "First token")]
        self.table = ProbeCallsTable()
        self.table.itemSelectionChanged.connect(self._explain)
        self.headline = Label(kind="strong", wrap=True, selectable=True)
        self.explanation = Label(wrap=True, selectable=True)
        self._facts = Label(kind="small", tone="muted", wrap=True, selectable=True)
        self.compare_button = Button("Show in Compare", self._compare)
        details, sent = Button("Raw usage", self._show_raw), Button("Bytes sent", self._show_sent)
        self._buttons = as_widget(row(self.compare_button, details, sent, None, spacing=6))
        self._replies = row(spacing=10)
        self._replies_card = CardFrame(self._replies)
        tiles = self._tile_row = TileRow(self.tiles, spare=self.tiles[:1:-1])
        meaning = CardFrame(column(self.headline, self.explanation, self._facts, spacing=3), self._buttons)
        heading = row(self.title, self.source, None)
        self.setLayout(column(heading, tiles, CardFrame(self.table), meaning, self._replies_card, spacing=10))

    def show_run(self, run: Run, predicted: Sequence[Usage] = (), sending: bool = False) -> None:
        self.run, self._sending = run, sending
        named = [run.title, run.label, run.plan, when(run.time) if run.results else ""]
        self.title.setText(" · ".join(filter(None, named)))
        self.source.setText("simulated" if run.simulated else f"measured at {run.host}" if run.results else "not sent")
        self.source.set_tone("accent" if run.results and not run.simulated else "muted")
        self._show_totals(run)
        self.table.show_run(run, predicted)
        self.table.clearSelection()
        if run.results:
            self.table.selectRow(len(run.results) - 1 if sending else _call_to_select(run))
        self._explain()
        self._show_replies(run)

    def expiry(self) -> str:
        """Says when the cache entry expires, for the status bar. A sandbox's cache ends with its run."""
        run = self.run
        expires = run.results[-1].expires if run and run.results and not run.simulated else None
        if expires is None:
            return ""
        left = (expires - datetime.now(UTC)).total_seconds()
        return f"cache entry expires in {countdown(left)}" if left > 0 else "cache entry has expired, by the rules"

    def _show_totals(self, run: Run) -> None:
        totals, (rate, spent, plain, first_token) = run.totals, self.tiles
        has_warm = any(step.warm and not result.error for step, result in run.sent_steps)
        spent.caption.setText("Would cost" if run.simulated else "Spent")
        rate.set_value(percent(totals.hit_rate) if has_warm else NOTHING, note="once cached")
        calls = f"for {plural(len(run.results), 'call')}" if run.results else ""
        spent.set_value(spending(run) if run.results else NOTHING, note=calls)
        was_answered = any(not each.error for each in run.results)
        plain.set_value(call_cost(totals.cost_without_cache) if was_answered else NOTHING, note=calls)
        first_token.set_value("" if run.simulated else first_token_times(run))
        self._tile_row.fit()

    def _chosen(self) -> tuple[Run, int, StepResult] | None:
        rows = self.table.selectionModel().selectedRows()
        if self.run and rows and rows[0].row() < len(self.run.results):
            return self.run, rows[0].row(), self.run.results[rows[0].row()]
        return None

    def _explain(self) -> None:
        chosen = self._chosen()
        self._buttons.setVisible(chosen is not None)
        if chosen is None:
            stopped = self.run.stopped if self.run else ""
            advice = "The faint bars are predictions. Each reply puts what was really read and written in their place."
            waiting = "Waiting for the first reply." if self._sending else "Not sent yet."
            self._say("The run ended early." if stopped else waiting, stopped or advice, "", bool(stopped))
            return
        run, index, result = chosen
        ended = run.stopped if index == len(run.results) - 1 and run.stopped != result.error else ""
        sentences = " ".join(filter(None, (result.explanation, result.diagnosis, ended)))
        remaining = [f"{name}: {value}" for name, value in result.limits.items() if "remaining" in name][:2]
        facts = [f"Request id {result.request_id}"] if result.request_id and not run.simulated else []
        self._say(result.headline, sentences, " · ".join([*facts, *remaining]), bool(result.error))
        self.compare_button.setVisible(run.steps[index].warm)

    def _say(self, headline: str, explanation: str, facts: str, failed: bool) -> None:
        self.headline.setText(headline)
        self.headline.set_tone("danger" if failed else "text")
        self.explanation.setText(explanation)
        self._facts.setText(facts)
        self._facts.setVisible(bool(facts))

    def _show_replies(self, run: Run) -> None:
        clear(self._replies)
        replies = list(enumerate(run.sent_steps, 1)) if run.options.full_replies else []
        self._replies_card.setVisible(bool(replies))
        for number, (step, result) in replies[-4:]:
            viewer = QPlainTextEdit(result.text, readOnly=True, placeholderText="No text")
            viewer.setAccessibleName(f"Reply {number}")
            viewer.setFixedHeight(150)
            self._replies.addLayout(column(ElidedLabel(f"Reply {number} · {step.label}", tone="muted"), viewer), 1)

    def _compare(self) -> None:
        if chosen := self._chosen():
            run, index, _ = chosen
            steps = (run.steps[run.steps[index].against or 0], run.steps[index])
            self._workspace.show_compare(*(step_document(run, step, step.label) for step in steps))

    def _show_raw(self) -> None:
        if chosen := self._chosen():
            run, index, result = chosen
            note = "Simulated by the sandbox." if run.simulated else f"As {run.host} reported it."
            show_text(self, f"Raw usage of call {index + 1}", dump_json(raw_details(result), indent=2), note)

    def _show_sent(self) -> None:
        if chosen := self._chosen():
            run, index, result = chosen
            note = f"{len(result.sent):,} bytes. {changes_sentence(run.changes)}"
            show_text(self, f"Bytes sent in call {index + 1}", result.sent.decode("utf-8", "replace"), note)


def step_document(run: Run, step: ProbeStep, label: str) -> Document:
    return Document(Layout.of(split(step.request)), f"{run.title}, {label}")


def countdown(left: float) -> str:
    minutes, rest = divmod(max(0, round(left)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def _call_to_select(run: Run) -> int:
    """Returns the first warm call that missed, or the last call if none did or the run ended early."""
    missed = [index for index, (step, result) in enumerate(run.sent_steps) if step.warm and result.cause]
    return missed[0] if missed and not run.stopped else len(run.results) - 1
