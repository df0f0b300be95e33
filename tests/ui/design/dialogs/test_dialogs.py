from PySide6.QtCore import Qt

from tests.builders import ESTIMATOR, claude, tool
from workbench.core.layout import Rate
from workbench.files.examples import examples
from workbench.ui.design.dialogs.edits import PreviewDialog, TidyDialog
from workbench.ui.design.dialogs.reports import FingerprintsDialog, PricesDialog, RulesDialog
from workbench.ui.design.summary import AssumptionsDialog

PATIENCE = 60_000


def column(table, place):
    return [cell.text() if (cell := table.item(row, place)) else None for row in range(table.rowCount())]


def test_optimise_previews_and_is_one_undo_step(bench, qtbot, dialogs):
    bench.open()

    def preview(dialog):
        qtbot.waitUntil(dialog.accept_button.isEnabled, timeout=PATIENCE)
        assert dialog.now.value.text() != dialog.then.value.text()
        assert "Moved" in dialog.lines.toPlainText()

    dialogs.answers = [preview, lambda dialog: (preview(dialog), dialog.accept())]
    bench.view.commands.optimise.trigger()
    assert not bench.document.modified
    bench.view.commands.optimise.trigger()
    assert bench.order == "find refund Rules Manual* Now Question"
    assert bench.document.undo_stack.count() == 1


def test_a_long_change_wraps_and_stays_plain_text(bench):
    lines = ["Moved “오늘은 2026년 12월 30일 수요일입니다.” " * 4, "<b>" + "가" * 200]
    dialog = PreviewDialog(bench.view, bench.open(), "Optimise layout", "", "Optimise")
    dialog.offer(None, "", lines)
    dialog.show()
    document = dialog.lines.document()
    assert dialog.lines.toPlainText().split("\n") == lines
    assert document.size().width() <= dialog.lines.viewport().width()
    assert all(document.findBlockByNumber(number).layout().lineCount() > 1 for number in range(2))
    dialog.close()


def test_tidy_ups_are_applied_one_after_another(bench, qtbot):
    document = bench.open(claude("a\r\nb", tools=[tool("z"), tool("a")]))
    dialog = TidyDialog(ESTIMATOR, bench.view, document)
    for label in ("Sort the tools by name", "Turn line ends into LF"):
        qtbot.waitUntil(lambda label=label: label in dialog.offers, timeout=PATIENCE)
        dialog.offers[label].click()
    assert (bench.body["system"], bench.body["tools"][0]["name"]) == ("a\nb", "a")


def test_prices_follow_the_models_picked_and_remember_them(bench, qtbot):
    bench.open()
    settings = bench.workspace.settings
    settings.set("priced_models", [["gone", "x"], 7, ["anthropic", "claude-haiku-4-5"]])
    dialog = PricesDialog(bench.view, bench.state)
    dialog.provider.setCurrentText("OpenAI")
    dialog.model.setCurrentText("no-such-model")
    dialog.add.click()
    qtbot.waitUntil(lambda: None not in column(dialog.table, 4), timeout=PATIENCE)
    sonnet, haiku, unknown = column(dialog.table, 4)
    assert float(haiku.lstrip("≈$")) < float(sonnet.lstrip("≈$"))
    assert unknown == "unknown"
    dialog.table.horizontalHeader().setSortIndicator(4, Qt.SortOrder.AscendingOrder)
    assert [dialog.table.visualRow(position) for position in range(3)] == [1, 0, 2]
    dialog.table.selectRow(1)
    dialog.remove.click()
    assert settings.get("priced_models", []) == [["openai", "no-such-model"]]


def test_a_described_workload_prices_the_month(bench, dialogs):
    bench.open()
    bench.reviewed()
    before = bench.view.review.cost.per_month
    dialogs.answers = ["OK", lambda dialog: (dialog.reply.setValue(2000), dialog.accept())]
    bench.view.summary.edit_workload.trigger()
    assert not bench.document.modified
    bench.view.summary.edit_workload.trigger()
    bench.reviewed()
    # A month has 30,000 calls, and a million tokens of Sonnet's replies cost $15.
    assert round(bench.view.review.cost.per_month - before) == 900


def test_rules_have_their_source_and_date(bench):
    bench.open()
    table = RulesDialog(bench.view, bench.state.rules).table
    minimum = column(table, 0).index("Minimum")
    assert column(table, 1)[minimum].startswith("1,024")
    assert column(table, 2)[minimum] and column(table, 3)[minimum].startswith("20")


def test_fingerprints_are_listed(bench, qtbot):
    dialog = FingerprintsDialog(ESTIMATOR, bench.view, bench.open().layout)
    qtbot.waitUntil(lambda: column(dialog.table, 0) == ["Tools", "System", "Breakpoint 1"], timeout=PATIENCE)
    assert len(set(column(dialog.table, 1))) == 3


def test_unticking_an_assumption_dismisses_it(bench):
    layout = bench.open().layout
    dialog = AssumptionsDialog(bench.view, bench.state.inspection)
    assert dialog.edited(layout) is layout
    dialog.list.item(0).setCheckState(Qt.CheckState.Unchecked)
    assert dialog.edited(layout).dismissed == {bench.state.inspection.assumptions[0].key}


def test_a_variable_is_edited_whole_and_a_bad_name_loses_nothing(bench, dialogs):
    document = bench.workspace.add(examples()[0].load(), "clock")

    def edit(dialog):
        dialog.editors["B"].area.replace_selection("two\r\nlines")
        dialog.rate.setCurrentText("Every day")
        dialog.name.setText("not a name")
        dialog.accept()
        assert not dialog.result() and "name" in dialog.problem.text()
        dialog.name.setText("today")
        dialog.accept()

    dialogs.answers = ["OK", edit]
    listing = bench.view.variables.list
    listing.activated.emit(listing.model().index(0, 0))
    assert not document.modified
    listing.activated.emit(listing.model().index(0, 0))
    variable = document.layout.variable("today")
    assert (variable.rate, variable.values) == (Rate.DAY, {"B": "two\r\nlines"})
    assert document.undo_stack.count() == 1
    bench.choose(bench.view.variables.samples, "Add a sample")
    assert document.layout.samples[-1] == "C"
