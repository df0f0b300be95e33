import csv
import json
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel, QPushButton

from tests.builders import claude, user
from tests.traffic_logs import body, claude_usage, incident, line, log_of, write_lines
from workbench.core.cause import Cause
from workbench.report import traffic as tables
from workbench.report.causes import remedy, what_and_where
from workbench.ui.traffic import loading
from workbench.ui.traffic.view import TrafficView

LEFT = Qt.MouseButton.LeftButton
LINES = [each for each, *_ in incident()]


@pytest.fixture
def view(qtbot, workspace, dialogs):
    made = TrafficView(workspace)
    qtbot.addWidget(made)
    made.resize(1200, 760)
    made.show()
    yield made
    made.shut_down()


@pytest.fixture
def load(qtbot, view, tmp_path):
    def load(lines, name="calls.jsonl"):
        view.show_paths([write_lines(tmp_path / name, lines)])
        qtbot.waitUntil(lambda: not view.runner.busy, timeout=20000)
        return view.page

    return load


def press(qtbot, parent, caption):
    buttons = [each for each in parent.findChildren(QPushButton) if each.text() == caption and each.isVisible()]
    qtbot.mouseClick(buttons[0], LEFT)


def over(chart, slot):
    return QPoint(round(chart.plot.middle(slot)), round(chart.plot.bars.center().y()))


def shown(page):
    return [report.index + 1 for report in page.calls.model.rows]


def test_the_example_is_labelled_and_has_each_kind_of_miss(qtbot, view):
    press(qtbot, view.empty, "Try an example log")
    qtbot.waitUntil(view.page.isVisible, timeout=20000)
    assert view.simulated.isVisible()
    assert "simulated" in view.status
    names = [loss.diagnosis.cause for loss in view.page.loaded.summary.causes]
    assert (names[0], set(names[1:])) == ("volatile-value", {"provider-miss", "expired", "cold-start"})


def test_a_long_headline_wraps(qtbot, load):
    headline = load(LINES).headline
    headline.setText(headline.text() * 2)
    qtbot.waitUntil(lambda: headline.height() >= headline.heightForWidth(headline.width()))
    assert headline.heightForWidth(headline.width()) >= 2 * headline.fontMetrics().height()


def test_a_log_opens_where_the_hit_rate_fell_one_click_from_compare(qtbot, load, workspace):
    page = load(LINES)
    assert page.details.title.text() == "Call 13"
    with qtbot.waitSignal(workspace.compare_requested) as asked:
        press(qtbot, page, "Show in Compare")
    assert [each.layout.request.body for each in asked.args] == [LINES[8]["request"], LINES[12]["request"]]


def test_a_calls_prompt_opens_in_design_once(qtbot, load, workspace):
    page = load(LINES)
    for _ in range(2):
        with qtbot.waitSignal(workspace.design_requested, timeout=60_000):
            press(qtbot, page, "Open in Design")
    (document,) = workspace.documents
    assert 12 in [each.position for each in document.layout.workload.calls]
    assert document.found.startswith("Call 13 of")


def test_the_panel_leads_with_the_cause_to_fix_and_its_next_step(qtbot, load, workspace):
    page = load(LINES)
    qtbot.wait(1)
    said = [each.text() for each in page.findings.first.findChildren(QLabel) if each.isVisible()]
    found = page.loaded.summary.causes[0].diagnosis
    assert (said[0], said[1], said[3]) == ("What to fix", what_and_where(found), remedy(found))
    assert said[2].endswith((" a month", " per 1,000 calls"))
    page.choose(0)
    with qtbot.waitSignal(workspace.design_requested, timeout=60_000):
        press(qtbot, page.findings.first, "Fix in Design")
    assert workspace.current.found.startswith("Call 13 of")


def test_an_expiry_leads_to_what_if(qtbot, view, load):
    page = load(LINES)
    qtbot.wait(1)
    press(qtbot, page, "See what would help")
    assert view.what_if.isVisible()


def test_no_identifier_is_on_screen(qtbot, view, load):
    page = load(LINES)
    model, kinds = page.calls.model, page.calls.kind
    texts = [model.text(row, column) for row in range(model.rowCount()) for column in range(model.columnCount())]
    texts += map(kinds.itemText, range(kinds.count()))
    for index in range(len(LINES)):
        page.choose(index)
        texts += [each.text() for each in view.findChildren(QLabel)]
    assert [cause for cause in Cause if "-" in cause and cause in " ".join(texts)] == []


def test_chart_table_and_causes_choose_the_same_call(qtbot, load):
    page = load(LINES)
    qtbot.mouseClick(page.chart, LEFT, pos=over(page.chart, 7))
    assert (page.details.cause.text(), page.calls.table.currentIndex().row()) == ("Provider missed", 7)
    qtbot.keyClick(page.calls.table, Qt.Key.Key_Down)
    qtbot.keyClick(page.chart, Qt.Key.Key_Right)
    assert page.report.index == 9
    page.step_to_miss(1)
    assert page.report.cause == "expired"
    press(qtbot, page.findings, "Show call 1")
    assert (page.report.index, page.details.compare.isVisible()) == (0, False)


def test_a_drag_zooms_and_the_zoom_follows_the_choice(qtbot, load):
    page = load(LINES)
    chart = page.chart
    qtbot.mousePress(chart, LEFT, pos=over(chart, 2))
    qtbot.mouseRelease(chart, LEFT, pos=over(chart, 6))
    assert [bucket.span.start for bucket in chart.plot.buckets] == [2, 3, 4, 5, 6]
    page.choose(18)
    assert chart.plot.buckets[-1].span == range(18, 19)
    qtbot.keyClick(chart, Qt.Key.Key_Escape)
    assert len(chart.plot.buckets) == len(LINES)


def test_a_narrow_chart_keeps_every_call_and_leads_to_the_miss_among_them(load):
    series = load(LINES).loaded.series
    buckets = series.buckets(range(len(LINES)), 4)
    assert [bucket.worst and bucket.worst.index for bucket in buckets[:3]] == [None, 7, 12]
    reads = sum(line["response"]["usage"]["cache_read_input_tokens"] for line in LINES)
    assert sum(bucket.read * len(bucket.span) for bucket in buckets) == pytest.approx(reads)


def test_sorting_and_filtering(qtbot, load):
    page = load(LINES)
    page.calls.table.sortByColumn(tables.CALL_HEADINGS.index("Lost"), Qt.SortOrder.AscendingOrder)
    assert shown(page)[0] == 11
    page.calls.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    qtbot.keyClick(page.calls.kind, Qt.Key.Key_Down)
    assert shown(page) == [8, 11, 13, 15, 16, 17, 18]
    qtbot.keyClick(page.calls.kind, Qt.Key.Key_Down)
    assert shown(page) == [1, 4, 7, 9, 13, 16]
    qtbot.keyClicks(page.calls.search, "Time system")
    assert shown(page) == [13, 16]
    page.choose(1)
    assert len(shown(page)) == len(LINES)


def test_totals_set_the_calls_before_the_chosen_one_against_the_rest(qtbot, view, load):
    table = load(LINES).breakdown.table
    press(qtbot, view, "Totals")
    qtbot.waitUntil(lambda: table.rowCount() > 2)
    assert [[table.item(row, column).text() for column in range(3)] for row in (1, 2)] == [
        ["Before call 13", "12", "70%"],
        ["From call 13", "7", "28%"],
    ]


@pytest.mark.parametrize("lines", [[claude_usage(5, 0)], [{"status": 500}] * 3, [{"request": {"messages": [1]}}]])
def test_a_log_with_no_request_to_open_is_shown_and_offers_none(load, workspace, lines):
    page = load(lines)
    assert not page.grab().isNull()
    assert not (page.details.design.isVisible() or page.details.compare.isVisible())
    page.chart.activated.emit()
    assert not workspace.documents


def test_a_bad_file_and_a_cancel_leave_the_open_log(qtbot, view, load, dialogs, monkeypatch, tmp_path):
    before = load(LINES).loaded
    load([{"name": "app"}], "package.json")
    assert "package.json" in dialogs.seen[0]
    release, read_logs = threading.Event(), loading.read_logs
    monkeypatch.setattr(loading, "read_logs", lambda *given, **named: release.wait(5) and read_logs(*given, **named))
    view.show_paths([tmp_path / "calls.jsonl"])
    press(qtbot, view.loading, "Cancel")
    release.set()
    view.runner.finish()
    qtbot.wait(10)
    assert view.page.isVisible()
    assert view.page.loaded is before


def test_lines_that_could_not_be_read_are_listed(qtbot, view, load, dialogs):
    page = load([LINES[0], "junk"])
    assert "1 part not read" in view.status
    qtbot.wait(10)
    press(qtbot, page.findings, "List them")
    assert dialogs.seen[0].startswith("What could not be read")


def test_export(qtbot, view, load, dialogs, workspace, tmp_path):
    load(LINES)
    dialogs.paths = [tmp_path / "out.csv"]
    with qtbot.waitSignal(workspace.status_posted):
        press(qtbot, view, "Export CSV…")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert len(list(csv.DictReader(file))) == len(LINES)


def test_a_report_leaves_prompt_text_out_by_default(qtbot, view, load, dialogs, tmp_path, monkeypatch):
    load(LINES)
    monkeypatch.setattr("workbench.ui.widgets.dialogs.Dialog.ask", lambda _: True)
    dialogs.paths = [path := tmp_path / "out.html"]
    press(qtbot, view, "Report…")
    qtbot.waitUntil(path.exists, timeout=60_000)
    assert "quotes no prompt text" in path.read_text(encoding="utf-8")


def test_captured_calls_appear_as_they_come(qtbot, view, tmp_path):
    view.capture.started.emit(tmp_path / "capture.jsonl")
    for number, call in enumerate(log_of(tmp_path, LINES[:8]).calls):
        body = json.loads(json.dumps(call.request.body))
        view.capture.captured.emit(replace(call, request=replace(call.request, body=body)))
        if number % 3 == 1:
            qtbot.waitUntil(lambda: not view.runner.busy)
    qtbot.waitUntil(lambda: shown(view.page) == list(range(1, 9)))
    assert (view.page.report.index, view.page.report.cause) == (7, "provider-miss")


@pytest.mark.parametrize("width", [900, 1160])
def test_columns_give_way_so_that_the_table_does_not_scroll_sideways(qtbot, view, load, width):
    calls = load([each | {"first_token": 0.4} for each in LINES]).calls
    view.resize(width, 700)
    header = calls.table.horizontalHeader()
    qtbot.waitUntil(lambda: header.hiddenSectionCount() > 0 and header.length() <= calls.table.viewport().width())
    assert not header.isSectionHidden(tables.CALL_HEADINGS.index("Lost"))
    tiles = view.page.tiles.values()
    qtbot.waitUntil(lambda: all(tile.width() >= tile.sizeHint().width() for tile in tiles if tile.isVisible()))
    calls.all_columns.click()
    assert header.hiddenSectionCount() == 1  # Every call has the same purpose.


def test_a_busy_capture_is_shown_while_its_calls_keep_coming(qtbot, view, tmp_path, monkeypatch):
    calls, analyse = iter(log_of(tmp_path, LINES).calls), loading.CapturedCalls.catch_up
    analysed, may_end = threading.Event(), threading.Semaphore(0)

    def slow(recording, job):
        found = analyse(recording, job)
        analysed.set()
        may_end.acquire(timeout=20)
        return found

    monkeypatch.setattr(loading.CapturedCalls, "catch_up", slow)
    view.capture.started.emit(tmp_path / "capture.jsonl")
    view.capture.captured.emit(next(calls))
    analysed.wait(20)
    view.capture.captured.emit(next(calls))
    for expected in ([1], [1, 2]):
        may_end.release()
        qtbot.waitUntil(lambda expected=expected: shown(view.page) == expected)


def test_a_pasted_log_is_shown_and_has_no_path_to_come_back_from(qtbot, view, load, tmp_path):
    page = load(LINES)
    assert view.shown_paths() == [tmp_path / "calls.jsonl"]
    view.show_log_text("\n".join([*map(json.dumps, LINES[:2]), '{"request": ']))
    qtbot.waitUntil(lambda: shown(page) == [1, 2])
    assert list(map(str, page.loaded.log.problems)) == ["Pasted log, line 3: the JSON is cut off"]
    assert not view.shown_paths()


def test_calls_are_listed_and_added_up_by_purpose_and_session(qtbot, view, load):
    title = claude("Give this chat a title.", [user("Hello")])
    calls = [("one", title), ("one", body("a", 0)), ("two", body("b", 0)), ("two", body("b", 1))]
    page = load([line(request, 9 * n, 0, 3200, session=name) for n, (name, request) in enumerate(calls)])
    page.choose(2)
    for kind, numbers in (("The chosen call's session", [3, 4]), ("Titles", [1]), ("Main conversation", [2, 3, 4])):
        page.calls.kind.setCurrentText(kind)
        page.calls.kind.activated.emit(0)
        assert shown(page) == numbers
    page.calls.search.setText("one")
    assert shown(page) == [2]
    view.pages.set_index(1)
    table = page.breakdown.table
    qtbot.waitUntil(lambda: table.rowCount() > 0)
    assert {"Titles", "Session two"} <= {table.item(row, 0).text() for row in range(table.rowCount())}


def test_a_followed_folder_gains_calls_and_keeps_the_chosen_one(qtbot, view, tmp_path, dialogs, monkeypatch):
    monkeypatch.setattr("workbench.files.logs.watching._REST", 0)
    folder, page = tmp_path / "logs", view.page
    write_lines(folder / "b.jsonl", LINES[:3])
    view.show_paths([folder])
    qtbot.waitUntil(lambda: not view.runner.busy, timeout=20000)
    page.choose(1)
    write_lines(folder / "a.jsonl", LINES[3:5])
    view.follow.click()
    qtbot.waitUntil(lambda: len(shown(page)) == 5, timeout=20000)
    assert (page.report.index, page.report.context.line) == (3, 2)

    page.choose(1)
    write_lines(folder / "a.jsonl", LINES[3:6])
    qtbot.waitUntil(lambda: len(shown(page)) == 6, timeout=20000)
    assert page.report is page.loaded.summary.timeline[-1]

    said = []
    monkeypatch.setattr(view.workspace, "set_status", said.append)
    for file in folder.iterdir():
        file.write_text("")
    qtbot.waitUntil(lambda: any("last that could be read" in each for each in said), timeout=20000)
    assert (len(shown(page)), dialogs.seen) == (6, [])


def test_with_nothing_open_the_agents_folders_that_exist_are_offered(qtbot, workspace, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "moved"))
    (tmp_path / "moved/sessions").mkdir(parents=True)
    write_lines(tmp_path / ".claude/projects/one/calls.jsonl", LINES)
    view = TrafficView(workspace)
    qtbot.addWidget(view)
    view.show()
    captions = {each.text() for each in view.empty.findChildren(QPushButton)}
    assert captions & {"Claude Code", "Codex", "Gemini CLI", "OpenClaw", "pi"} == {"Claude Code", "Codex"}
    assert view.page.loaded is None
    press(qtbot, view, "Claude Code")
    qtbot.waitUntil(lambda: len(shown(view.page)) == len(LINES), timeout=20000)
    view.shut_down()
