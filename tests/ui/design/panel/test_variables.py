from dataclasses import replace

import pytest

from workbench.core.layout import Variable
from workbench.files.examples import examples
from workbench.ui.design.dialogs.variable import VariableDialog


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        (["2027-01-05T09:00:00Z", "2027-01-05T09:07:13Z"], ["…09:00:00Z", "…09:07:13Z"]),
        (["Where is my order?", "Where is my refund?"], ["…order?", "…refund?"]),
        (["Ada", "Adam"], ["Ada", "Adam"]),
        (["The same text", "The same text"], ["The same text"]),
    ],
)
def test_the_samples_start_where_the_values_differ(bench, values, shown):
    document = bench.open()
    variable = Variable("value", values=dict(zip("AB", values, strict=True)))
    document.apply("Add", replace(document.layout, variables=(variable,)))
    listing = bench.view.variables.list
    assert listing.item(listing.count() - 1).text() == f"value, every call, set by you, {', '.join(shown)}"


def test_a_bad_name_is_explained_across_the_dialog(bench, qtbot):
    layout = next(each for each in examples() if each.title.startswith("Clock")).load()
    qtbot.addWidget(dialog := VariableDialog(bench.view, layout, layout.variables[0]))
    dialog.show()
    dialog.name.setText("1 2")
    dialog.accept()
    qtbot.wait(1)
    assert dialog.problem.text() and dialog.problem.width() > dialog.width() / 2
