from datetime import UTC, datetime, timedelta

import pytest
from PySide6.QtCore import Qt

from tests.builders import ESTIMATOR, claude, layout_of, text, words
from workbench.core.call import Call
from workbench.traffic import LogEntry, replay_log
from workbench.ui.traffic.what_if import WhatIfPanel
from workbench.whatif.scenarios import ScenarioKind

LAYOUT = layout_of(claude([text(words(3000), marked=True)]))
PATIENCE = 30_000


@pytest.fixture
def panel(qtbot, workspace):
    made = WhatIfPanel(workspace)
    qtbot.addWidget(made)
    made.resize(1100, 700)
    yield made
    made.shut_down()


def wait_for_advice(qtbot, panel, key):
    qtbot.waitUntil(lambda: panel.comparison is not None and panel.comparison.recommended.kind is key, timeout=PATIENCE)


def retype(qtbot, field, typed):
    field.selectAll()
    qtbot.keyClicks(field, typed)


def test_with_nothing_open_it_says_what_to_do(panel):
    panel.show()
    assert "Open a log" in panel.empty.text.text()


def test_the_advice_follows_the_pattern_as_it_is_typed(qtbot, workspace, panel):
    workspace.add(LAYOUT, "manual")
    panel.show()
    wait_for_advice(qtbot, panel, ScenarioKind.LONG)
    assert panel.table.chosen.kind is ScenarioKind.LONG

    retype(qtbot, panel.controls.every, "6")
    qtbot.waitUntil(lambda: "a number and a unit" in panel.empty.text.text(), timeout=PATIENCE)
    qtbot.keyClicks(panel.controls.every, "h")
    wait_for_advice(qtbot, panel, ScenarioKind.NONE)


def test_ways_that_save_nothing_fold_away_unless_they_were_asked_for(qtbot, workspace, panel):
    def on_show():
        return {each.kind for line, each in enumerate(panel.comparison.results) if not panel.table.isRowHidden(line)}

    workspace.add(LAYOUT, "manual")
    panel.show()
    wait_for_advice(qtbot, panel, ScenarioKind.LONG)
    assert {ScenarioKind.AS_IS, ScenarioKind.LONG} <= on_show()
    assert ScenarioKind.SHORT not in on_show()
    before = panel.comparison
    qtbot.keyClicks(panel.controls.heartbeat, "1 min")
    qtbot.waitUntil(lambda: panel.comparison not in (before, None) and panel.comparison.finished, timeout=PATIENCE)
    assert ScenarioKind.HEARTBEAT in on_show()
    panel.losing.button.click()
    assert on_show() == {each.kind for each in panel.comparison.results}


def test_titles_wrap_in_a_narrow_table(qtbot, workspace, panel):
    workspace.add(LAYOUT, "manual")
    panel.show()
    wait_for_advice(qtbot, panel, ScenarioKind.LONG)
    panel.losing.toggle()
    table, wide = panel.table, panel.table.height()
    table.setFixedWidth(430)
    qtbot.waitUntil(lambda: table.height() > wide)
    assert all(table.rowHeight(line) >= table.sizeHintForRow(line) for line in range(table.rowCount()))
    assert table.verticalHeader().length() <= table.viewport().height()


def test_a_log_takes_over_and_is_simulated_only_on_show(qtbot, workspace, panel):
    workspace.add(LAYOUT, "manual")
    start = datetime(2026, 12, 1, tzinfo=UTC)
    calls = [LogEntry(Call(LAYOUT.request, time=start + timedelta(minutes=minute))) for minute in range(3)]
    panel.set_reports(replay_log(ESTIMATOR, calls).reports())
    assert not panel.cancel_button.isVisibleTo(panel)

    panel.show()
    wait_for_advice(qtbot, panel, ScenarioKind.AS_IS)
    assert panel.subject.text() == "3 calls of the log"
    panel.set_reports([])
    wait_for_advice(qtbot, panel, ScenarioKind.LONG)


def test_a_growing_capture_does_not_keep_the_result_away(qtbot, panel):
    calls = [LogEntry(Call(LAYOUT.request)) for _ in range(3)]
    panel.set_reports(replay_log(ESTIMATOR, calls[:2]).reports())
    panel.show()
    panel.set_reports(replay_log(ESTIMATOR, calls).reports())
    for count in (2, 3):
        qtbot.waitUntil(lambda count=count: panel.subject.text() == f"{count} calls of the log", timeout=PATIENCE)


def test_cancel_leaves_no_figures_and_a_way_on(qtbot, workspace, panel):
    workspace.add(LAYOUT, "manual")
    panel.show()
    panel.cancel_button.click()
    assert (panel.comparison, panel.empty.title.text()) == (None, "Cancelled")
    panel.again_button.click()
    wait_for_advice(qtbot, panel, ScenarioKind.LONG)


def test_the_plot_is_read_with_the_arrow_keys(qtbot, workspace, panel):
    workspace.add(LAYOUT, "manual")
    panel.show()
    wait_for_advice(qtbot, panel, ScenarioKind.LONG)
    before = panel.plot.grab().toImage()
    assert panel.plot.accessibleDescription().startswith("At 20 min:")
    qtbot.keyClick(panel.plot, Qt.Key.Key_Right)
    assert panel.plot.accessibleDescription().startswith("At 23 min:")
    assert panel.plot.grab().toImage() != before
