"""These commands act on a whole layout. Dialogs are imported when they are asked for, to keep start-up short."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from workbench.core.errors import Refused
from workbench.core.layout import Layout
from workbench.core.text import utf8
from workbench.ui.design.state import DesignState
from workbench.ui.document import Document
from workbench.ui.tasks import Job, Runner
from workbench.ui.widgets.controls import action, add_choice, live_menu
from workbench.ui.widgets.dialogs import choose, choose_save_path, show_text

if TYPE_CHECKING:
    from workbench.files.export import Form

_LAST_FORM = "copy_form"
_UNEDITED, _EDITED = "Before my changes", "As it is now"
_WHICH_PROMPT = "You have changed this prompt. A report on it as it was shows the fault and what a fix saves."


class LayoutCommands(QObject):
    def __init__(self, state: DesignState, view: QWidget) -> None:
        super().__init__(view)
        self._state, self._workspace, self._view = state, state.workspace, view
        self._sample: str | None = None
        self._copier, self._saver, self._reporter = Runner(view), Runner(view), Runner(view)
        self.report = self._on_document("Write a report…", self._report)
        self.optimise = self._on_document("&Optimise layout…", self._optimise, "Ctrl+Shift+O")
        self.tidy = self._on_document("&Tidy up…", self._tidy)
        self.convert = self._on_document("Con&vert to another provider or API…", self._convert)
        self.copy_again = action(self, "Cop&y in the last form used", self._copy_again, "Ctrl+Shift+C")
        self.prices = action(self, "&Price on other models…", self._show_prices)
        self.rules = action(self, "The provider's caching &rules…", self._show_rules)
        self.fingerprints = action(self, "&Fingerprints…", self._show_fingerprints)
        self.count = self._on_document("Count &exactly…", self._count)
        self.export_menu = live_menu("&Copy as", view, self._fill_export)
        state.changed.connect(self._enable)

    def actions(self) -> list[QAction | None]:
        export = (self.export_menu.menuAction(), self.copy_again)
        facts = (self.prices, self.rules, self.fingerprints)
        return [self.optimise, self.tidy, self.convert, None, *export, self.report, None, *facts]

    def further_actions(self) -> list[QAction | None]:
        return [self.tidy, self.prices, self.convert, None, self.count, self.rules, self.fingerprints]

    def shut_down(self) -> None:
        self._copier.cancel()
        self._saver.finish()
        self._reporter.finish()

    def _on_document(self, text: str, run: Callable[[Document], object], keys: str | None = None) -> QAction:
        return action(self, text, lambda: self._state.document and run(self._state.document), keys)

    def _enable(self) -> None:
        for each in filter(None, [*self.actions(), self.count]):
            each.setEnabled(self._state.document is not None)

    def _optimise(self, document: Document) -> None:
        from workbench.ui.design.dialogs.edits import OptimiseDialog

        OptimiseDialog(self._state.estimator, self._view, document).run()

    def _tidy(self, document: Document) -> None:
        from workbench.ui.design.dialogs.edits import TidyDialog

        TidyDialog(self._state.estimator, self._view, document).ask()

    def _convert(self, document: Document) -> None:
        from workbench.ui.design.dialogs.edits import ConvertDialog

        ConvertDialog(self._state.estimator, self._view, document, self._state.rules.provider).run()

    def _report(self, document: Document) -> None:
        from workbench.files.report_file import write_layout_report
        from workbench.ui.reporting import ask_and_report

        layout, template = document.layout, document.template
        if document.unedited and document.unedited[0].request.body != layout.request.body:
            if not (choice := choose(self._view, "Write a report", _WHICH_PROMPT, [_UNEDITED, _EDITED])):
                return
            if choice == _UNEDITED:
                unedited, template = document.unedited
                layout = unedited if unedited.is_learned else replace(unedited, workload=layout.workload)
        # The title of a learned prompt is made of its words, which a report must not quote unasked.
        name = document.path.name if document.path else layout.workload.log if layout.workload else ""
        folder = None if template or document.example else self._workspace.source_folder
        write = partial(write_layout_report, self._state.estimator, layout, name=name, template=template, folder=folder)
        ask_and_report(self._view, name or "prompt", write, self._reporter, self._workspace.set_status)

    def _show_prices(self) -> None:
        from workbench.ui.design.dialogs.reports import PricesDialog

        PricesDialog(self._view, self._state).ask()

    def _show_rules(self) -> None:
        from workbench.ui.design.dialogs.reports import RulesDialog

        RulesDialog(self._view, self._state.rules).ask()

    def _show_fingerprints(self) -> None:
        from workbench.ui.design.dialogs.reports import FingerprintsDialog

        FingerprintsDialog(self._state.estimator, self._view, self._state.layout).ask()

    def _count(self, document: Document) -> None:
        from workbench.ui.probe.count import count_exactly

        count_exactly(self._view, self._workspace, document)

    def _fill_export(self, menu: QMenu) -> None:
        from workbench.files.export import Form

        layout = self._state.layout
        for form in Form:
            menu.addAction(form.label, partial(self._copy, form))
        menu.addSeparator()
        shown, saved = menu.addMenu("Show"), menu.addMenu("Save to a file")
        for form in Form:
            shown.addAction(f"{form.label}…", partial(self._show, form))
            saved.addAction(f"{form.label}…", partial(self._save, form))
        if layout.variables:
            samples, chosen = menu.addMenu("With the values of"), self._chosen_sample(layout) or layout.samples[0]
            for sample in layout.samples:
                add_choice(samples, f"Sample {sample}", sample == chosen, partial(setattr, self, "_sample", sample))

    def _chosen_sample(self, layout: Layout) -> str | None:
        return self._sample if self._sample in layout.samples else None

    def _exporter(self, form: "Form") -> Callable[[Job], str]:
        from workbench.files.export import export

        estimator, layout = self._state.estimator, self._state.layout
        sample = self._chosen_sample(layout)
        return lambda job: export(estimator, layout, form, sample)

    def _copy_again(self) -> None:
        from workbench.files.export import Form

        last = self._workspace.settings.get(_LAST_FORM, "")
        self._copy(Form(last) if last in list(Form) else Form.JSON)

    def _copy(self, form: "Form") -> None:
        def copied(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._workspace.set_status(f"Copied as {form.label}")

        self._workspace.settings.set(_LAST_FORM, str(form))
        self._copier.start(self._exporter(form), copied)

    def _show(self, form: "Form") -> None:
        self._copier.start(self._exporter(form), partial(show_text, self._view, f"As {form.label}"))

    def _save(self, form: "Form") -> None:
        from workbench.dialects.secrets import holds_secret
        from workbench.files.atomic import write_atomically
        from workbench.files.export import Form
        from workbench.files.requests import output_mode

        document, export, request = self._state.document, self._exporter(form), self._state.layout.request
        folder = document.path.parent if document and document.path else Path.cwd()
        path = choose_save_path(self._view, "Save to a file", folder / f"request{form.suffix}")
        if path is None:
            return
        layouts = [each.path.resolve() for each in self._workspace.documents if each.path and not each.is_import]

        def save(job: Job) -> None:
            self._workspace.check_not_template(path)
            if path.resolve() in layouts:
                raise Refused(f"{path.name} is an open layout, whose variables and notes this would wipe out")
            mode = output_mode(document.path if document else None, form == Form.JSON and holds_secret(request))
            write_atomically(path, utf8(export(job)), mode)

        self._saver.start(save, lambda _: self._workspace.set_status(f"Saved {path.name}"))
