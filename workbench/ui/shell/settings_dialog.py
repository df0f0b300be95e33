"""This dialog sets the theme, and the retention that new layouts start with."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.cache.model_names import canonical_name
from workbench.core.layout import Retention
from workbench.core.rules import Provider
from workbench.files.settings import THEMES, Settings
from workbench.ui.theme import apply_theme
from workbench.ui.widgets.containers import clear, column, row
from workbench.ui.widgets.controls import Button, ComboBox
from workbench.ui.widgets.dialogs import Dialog
from workbench.ui.widgets.text import ElidedLabel, Heading, Label

_RETENTIONS = {Retention.NONE: "None", Retention.SHORT: "Short", Retention.LONG: "Long"}
_THEME_LABELS = ("Follow the system", "Light", "Dark")


def set_theme(settings: Settings, choice: str) -> None:
    settings.set("theme", choice)
    apply_theme(choice)


def _retention_box(name: str, retention: Retention) -> ComboBox:
    box = ComboBox(name, [(label, each.value) for each, label in _RETENTIONS.items()])
    box.setCurrentIndex(box.findData(retention.value))
    return box


class SettingsDialog(Dialog):
    """Every change takes effect at once."""

    def __init__(self, parent: QWidget, settings: Settings, providers: Iterable[Provider]) -> None:
        super().__init__(parent, "Settings", accept="Done", cancel=None)
        self._settings = settings
        self.theme = ComboBox("Theme", zip(_THEME_LABELS, THEMES, strict=True))
        self.theme.setCurrentIndex(THEMES.index(settings.theme))
        self.theme.currentIndexChanged.connect(lambda position: set_theme(settings, THEMES[position]))
        self.retention = _retention_box("Retention for every model", settings.retention)
        self.retention.currentIndexChanged.connect(lambda: settings.set("retention", self.retention.currentData()))
        models = dict.fromkeys(canonical_name(model) for each in providers for model in each.models)
        self.model = ComboBox("A model with a retention of its own", [(model, None) for model in models])
        self.model.setEditable(True)
        self.model.setCurrentIndex(-1)
        self.model.setInsertPolicy(ComboBox.InsertPolicy.NoInsert)
        if field := self.model.lineEdit():
            field.setPlaceholderText("A model with a default of its own")
            field.returnPressed.connect(self._add_model)
        self.add_model_button = Button("Add", self._add_model)
        self._models = column()
        self._problem = Label(tone="danger", wrap=True)
        explanation = (
            "Short is the provider's usual lifetime, and long its longest. A layout's own choice comes first, "
            "and an imported request changes only when you set its Retention."
        )
        self.body.addLayout(
            column(
                Heading("Appearance"),
                row(Label("Theme"), None, self.theme),
                Heading("Retention of new layouts"),
                Label(explanation, tone="muted", wrap=True),
                row(Label("Every model"), None, self.retention),
                self._models,
                row(self.model, self.add_model_button, grow=self.model),
                self._problem,
                None,
            )
        )
        self._list_models()

    def _add_model(self) -> None:
        if model := canonical_name(self.model.currentText().strip()):
            self._set_model(model, Retention.SHORT if self._settings.retention is Retention.LONG else Retention.LONG)
            self.model.setCurrentText("")
            self._list_models()

    def _remove_model(self, model: str) -> None:
        self._set_model(model, None)
        self._list_models()

    def _set_model(self, model: str, retention: str | None) -> None:
        chosen = {**self._settings.model_retentions, model: retention}
        self._settings.set("model_retentions", {name: value for name, value in chosen.items() if value})

    def _list_models(self) -> None:
        clear(self._models)
        for model, retention in self._settings.model_retentions.items():
            box = _retention_box(f"Retention for {model}", retention)
            box.currentIndexChanged.connect(lambda _, model=model, box=box: self._set_model(model, box.currentData()))
            remove = Button("Remove", partial(self._remove_model, model), flat=True)
            remove.setAccessibleName(f"Remove {model}")
            self._models.addLayout(row(ElidedLabel(model), None, remove, box))
        problem = self._settings.problem
        self._problem.setText(f"These last only until the window closes. {problem}")
        self._problem.setVisible(problem is not None)
