"""This dialog edits a variable's name, rate and generator, and its value in each sample."""

from dataclasses import replace

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFormLayout, QTabWidget, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.figures import sentence
from workbench.core.layout import Generator, Layout, Rate, Variable
from workbench.dialects.render import sample_values
from workbench.layout.variables import rename_variable, set_generator, set_rate, set_sample_value
from workbench.ui.design.editor.editor import Editor
from workbench.ui.document import Document
from workbench.ui.widgets.containers import row
from workbench.ui.widgets.controls import Button, ComboBox, LineEdit, action
from workbench.ui.widgets.dialogs import Dialog
from workbench.ui.widgets.text import Label, menu_text

GENERATORS = {
    None: "None",
    Generator.CLOCK: "A clock",
    Generator.DATE: "A date",
    Generator.UUID: "An id",
}
_LONGEST_HINT = 200


class VariableDialog(Dialog):
    def __init__(self, parent: QWidget, layout: Layout, variable: Variable) -> None:
        super().__init__(parent, "Edit a variable", width=540)
        self._variable = variable
        self.name = LineEdit("Name", variable.name)
        self.rate = ComboBox("Changes", [(rate.label.capitalize(), None) for rate in Rate])
        self.rate.setCurrentIndex(list(Rate).index(variable.rate))
        self.generator = ComboBox("Made-up value", [(text, None) for text in GENERATORS.values()])
        self.generator.setCurrentIndex(list(GENERATORS).index(variable.generator))
        self.generator.currentIndexChanged.connect(self._show_values)
        self.problem = Label(tone="danger", wrap=True)
        self.tabs = QTabWidget()
        self.editors = {sample: self._add_editor(sample) for sample in layout.samples}
        form = QFormLayout()
        for field in (self.name, self.rate, self.generator):
            form.addRow(field.accessibleName(), field)
        self.body.addLayout(form)
        self.body.addWidget(self.tabs, 1)
        forget = Button("Forget this sample's value", self._forget, flat=True)
        self.body.addLayout(row(self.problem, forget, grow=self.problem))
        self._history = Document(layout, variable.name)
        self._history.changed.connect(self._show_values)
        stack = self._history.undo_stack
        self.addAction(action(self, "Undo", stack.undo, QKeySequence.StandardKey.Undo))
        self.addAction(action(self, "Redo", stack.redo, QKeySequence.StandardKey.Redo))
        self.resize(580, 460)
        self._show_values()

    def edited(self, layout: Layout) -> Layout:
        name = self._variable.name
        edited = rename_variable(replace(layout, variables=self._chosen().variables), name, self.name.text().strip())
        return layout if edited.variables == layout.variables else edited

    def accept(self) -> None:
        """Stays open on a bad name, so that the values typed are not lost."""
        try:
            self.edited(self._history.layout)
        except WorkbenchError as error:
            self.problem.setText(sentence(error))
        else:
            super().accept()

    def _chosen(self) -> Layout:
        name, generator = self._variable.name, list(GENERATORS)[self.generator.currentIndex()]
        layout = set_rate(self._history.layout, name, list(Rate)[self.rate.currentIndex()])
        return layout if generator is self._variable.generator else set_generator(layout, name, generator)

    def _add_editor(self, sample: str) -> Editor:
        editor = Editor(f"The value in sample {sample}")
        editor.area.edited.connect(lambda edit: self._set(sample, edit.applied(editor.area.text)))
        self.tabs.addTab(editor, menu_text(f"Sample {sample}"))
        return editor

    def _set(self, sample: str, value: str | None) -> None:
        self._history.apply("Typing", set_sample_value(self._history.layout, self._variable.name, sample, value))

    def _forget(self) -> None:
        self._set(list(self.editors)[self.tabs.currentIndex()], None)

    def _show_values(self) -> None:
        """Fills the editors. One with no value of its own shows, in grey, the value that its sample gets."""
        layout, name = self._chosen(), self._variable.name
        variable = layout.variable(name) or self._variable
        for sample, editor in self.editors.items():
            editor.area.follow(variable.values.get(sample, ""))
            editor.area.setPlaceholderText(sample_values(layout, sample)[name][:_LONGEST_HINT])
