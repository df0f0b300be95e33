"""One variable: its name, its rate, its generator and its value in each sample."""

from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit, QTabWidget, QWidget

from workbench.analysis.variables import rename_variable, set_generator, set_rate, set_sample_value
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Generator, Layout, Rate, Variable
from workbench.dialects.render import sample_values
from workbench.ui.design.editor.area import TextArea
from workbench.ui.design.editor.editor import Editor
from workbench.ui.design.editor.page import Edit
from workbench.ui.widgets import Button, ComboBox, Dialog, Label, menu_text, row

GENERATORS = {
    None: "Not generated",
    Generator.CLOCK: "A generated clock",
    Generator.DATE: "A generated date",
    Generator.UUID: "A generated id",
}
_LONGEST_HINT = 200


class VariableDialog(Dialog):
    def __init__(self, parent: QWidget, layout: Layout, variable: Variable) -> None:
        super().__init__(parent, "Edit a variable", width=540)
        self._layout, self._variable = layout, variable
        self._typed: dict[str, str | None] = {}
        """None gives a sample back to the generator, or to the first sample."""
        self.name = QLineEdit(variable.name)
        self.name.setAccessibleName("Name")
        self.rate = ComboBox("Changes", [(rate.label.capitalize(), None) for rate in Rate])
        self.rate.setCurrentIndex(list(Rate).index(variable.rate))
        self.generator = ComboBox("Generator", [(text, None) for text in GENERATORS.values()])
        self.generator.setCurrentIndex(list(GENERATORS).index(variable.generator))
        self.generator.currentIndexChanged.connect(self._show_fallbacks)
        self.problem = Label(tone="danger", wrap=True)
        self.tabs = QTabWidget()
        self.editors = {sample: self._add_editor(sample) for sample in layout.samples}
        form = QFormLayout()
        for field in (self.name, self.rate, self.generator):
            form.addRow(field.accessibleName(), field)
        self.body.addLayout(form)
        self.body.addWidget(self.tabs, 1)
        forget = Button("Forget this sample's value", self._forget, flat=True)
        self.body.addLayout(row(self.problem, None, forget))
        self.resize(580, 460)
        self._show_fallbacks()

    def edited(self, layout: Layout) -> Layout:
        name = self._variable.name
        edited = rename_variable(self._with_values(layout), name, self.name.text().strip())
        return layout if edited.variables == layout.variables else edited

    def accept(self) -> None:
        """Stays open on a bad name, so that the values typed are not lost."""
        try:
            self.edited(self._layout)
        except WorkbenchError as error:
            self.problem.setText(str(error))
        else:
            super().accept()

    def _with_values(self, layout: Layout) -> Layout:
        name, generator = self._variable.name, list(GENERATORS)[self.generator.currentIndex()]
        layout = set_rate(layout, name, list(Rate)[self.rate.currentIndex()])
        if generator is not self._variable.generator:
            layout = set_generator(layout, name, generator)
        for sample, value in self._typed.items():
            layout = set_sample_value(layout, name, sample, value)
        return layout

    def _add_editor(self, sample: str) -> Editor:
        editor = Editor(f"The value in sample {sample}")
        editor.area.load(self._variable.values.get(sample, ""))
        editor.area.edited.connect(partial(self._type, sample, editor.area))
        self.tabs.addTab(editor, menu_text(f"Sample {sample}"))
        return editor

    def _type(self, sample: str, area: TextArea, edit: Edit) -> None:
        text = self._typed[sample] = edit.applied(area.text)
        area.follow(text)
        self._show_fallbacks()

    def _forget(self) -> None:
        sample = self._layout.samples[self.tabs.currentIndex()]
        self._typed[sample] = None
        self.editors[sample].area.load("")
        self._show_fallbacks()

    def _show_fallbacks(self) -> None:
        """An empty editor shows, greyed, the value that its sample gets."""
        layout = self._with_values(self._layout)
        for sample, editor in self.editors.items():
            editor.area.setPlaceholderText(sample_values(layout, sample)[self._variable.name][:_LONGEST_HINT])
