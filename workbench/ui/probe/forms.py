"""Forms whose labels stand level with their fields."""

from PySide6.QtWidgets import QFormLayout, QWidget

from workbench.ui.widgets import Label


class Form(QFormLayout):
    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self.setVerticalSpacing(6)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, *fields: QWidget) -> None:
        """Each under its accessible name."""
        for field in fields:
            label = Label(field.accessibleName())
            label.setMinimumHeight(field.sizeHint().height())
            self.addRow(label, field)
