"""These controls in the top bar set the provider, the model and the retention of the current document."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from workbench.cache.estimator import Estimator
from workbench.core.errors import WorkbenchError
from workbench.core.figures import uncapitalised
from workbench.core.layout import Layout, Retention
from workbench.ui.document import Document
from workbench.ui.tasks import Runner, single_shot
from workbench.ui.widgets.containers import row
from workbench.ui.widgets.controls import ComboBox
from workbench.ui.widgets.dialogs import ask_text
from workbench.ui.widgets.text import tooltip
from workbench.ui.workspace import Workspace

_Result = TypeVar("_Result")
_PAUSE_MILLISECONDS = 250
_OTHER_MODEL = "Another model…"
_WIDEST_MODEL = 230


class LayoutControls(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._shown: tuple[object, ...] = ()
        self._providers: object = None
        self._reader, self._editor = Runner(self), Runner(self)
        self._pause = single_shot(self, self._read_retention, _PAUSE_MILLISECONDS)
        self.provider = ComboBox("Provider")
        self.model = ComboBox("Model")
        self.model.setMaximumWidth(_WIDEST_MODEL)
        self.retention = ComboBox("Retention", [("Retention: 5 min", None)])
        self.retention.setToolTip(tooltip("How long the prompt stays cached. A choice is written into the request."))
        self.retention.setPlaceholderText("Retention")
        self.retention.setCurrentIndex(-1)
        for box in (self.provider, self.model, self.retention):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.provider.activated.connect(self._choose_provider)
        self.model.activated.connect(self._choose_model)
        self.retention.activated.connect(self._choose_retention)
        self.setLayout(row(self.provider, self.model, self.retention, spacing=10))
        workspace.current_changed.connect(self._refresh)
        workspace.layout_changed.connect(self._refresh)
        workspace.started.connect(self._refresh)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        document = self._workspace.current
        self._reader.cancel()
        try:
            provider = self._workspace.estimator.rules_for(document.layout.request).provider if document else None
        except WorkbenchError:
            # The view says what is wrong with the user's rules.
            provider = None
        self.setEnabled(provider is not None)
        if document and provider:
            self._show_model(provider, document.layout.request.model_id)
            # Reading the retention loads the optimiser, which the first paint must not wait for.
            if not self._workspace.is_starting:
                self._pause.start()

    def _show_model(self, provider: str, model: str | None) -> None:
        providers = self._workspace.estimator.providers
        if providers is not self._providers:
            self._providers, self._shown = providers, ()
            self.provider.clear()
            for each in providers.values():
                self.provider.addItem(each.label, each.id)
        self.provider.setCurrentIndex(self.provider.findData(provider))
        if self._shown != (provider, model):
            self._shown = (provider, model)
            offered = providers[provider].models
            self.model.clear()
            for name in offered if model in offered else (model or "No model named", *offered):
                self.model.addItem(name, name if name in offered else model or "")
            self.model.addItem(_OTHER_MODEL, None)
        self.model.setCurrentIndex(self.model.findData(model or ""))

    def _read_retention(self) -> None:
        if self.isVisible() and (document := self._workspace.current):
            layout = document.layout
            self._reader.start(
                lambda _: _retention(self._workspace.estimator, layout),
                self._show_retention,
                lambda _: self.retention.clear(),
            )

    def _show_retention(self, found: tuple[Mapping[Retention, str], Retention | None]) -> None:
        offered, present = found
        entries = [(f"Retention: {uncapitalised(label)}", each.value) for each, label in offered.items()]
        if present not in offered:
            entries.insert(0, (f"Retention: {present or 'mixed'}", ""))
        box = self.retention
        if entries != [(box.itemText(position), box.itemData(position)) for position in range(box.count())]:
            box.clear()
            for entry in entries:
                box.addItem(*entry)
        box.setCurrentIndex(max(0, box.findData(present.value if present else "")))

    def _choose_provider(self) -> None:
        from workbench.ui.design.dialogs.edits import ConvertDialog

        if document := self._workspace.current:
            ConvertDialog(self._workspace.estimator, self, document, self.provider.currentData()).run()
        self._refresh()

    def _choose_model(self) -> None:
        from workbench.layout.convert import Conversion, convert
        from workbench.ui.design.dialogs.edits import ConvertDialog

        document, provider, model = self._workspace.current, self.provider.currentData(), self.model.currentData()
        if document is None:
            return
        present = document.layout.request.model_id or ""
        if model is None:
            model = (ask_text(self, "Another model", "Its id, as the provider spells it", present) or "").strip()
        self._refresh()

        def converted(conversion: Conversion) -> None:
            if conversion.losses:
                ConvertDialog(self._workspace.estimator, self, document, provider, model).run()
            else:
                document.apply("Change model", conversion.layout)

        if model and model != present:
            layout = document.layout
            self._editor.start(
                lambda _: convert(self._workspace.estimator, layout, provider, model),
                _unless_edited(document, converted),
            )

    def _choose_retention(self) -> None:
        from workbench.layout.retention import set_retention

        document, chosen = self._workspace.current, self.retention.currentData()
        self._pause.start()
        if document and chosen:
            layout, done = document.layout, _unless_edited(document, partial(document.apply, "Change retention"))
            self._editor.start(lambda _: set_retention(self._workspace.estimator, layout, Retention(chosen)), done)


def _retention(estimator: Estimator, layout: Layout) -> tuple[Mapping[Retention, str], Retention | None]:
    from workbench.layout.retention import choices, retention_of

    return choices(estimator, layout), retention_of(estimator, layout)


def _unless_edited(document: Document, use: Callable[[_Result], object]) -> Callable[[_Result], object]:
    layout = document.layout
    return lambda result: document.layout is layout and use(result)
