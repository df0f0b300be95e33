import json
import sys
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.builders import ESTIMATOR, claude, text, words
from tests.ui.shell.driving import settle
from workbench.cache.rulebook import user_rules_path
from workbench.core.layout import Workload
from workbench.files.examples import examples
from workbench.layout.convert import convert
from workbench.report.cards import Tag
from workbench.ui.design.cards.rows import BoundaryRow
from workbench.ui.design.dialogs.edits import OptimiseDialog
from workbench.ui.source.links import SourceLinks


def test_with_no_document_it_says_what_to_do_and_offers_no_edit(bench, qtbot):
    assert bench.view.empty.isVisible()
    assert [each.text() for each in bench.view.menu_actions() if each and each.isEnabled() and not each.menu()] == []
    bench.workspace.remove(bench.open())
    assert bench.view.empty.isVisible()
    assert not bench.controls.isEnabled()


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.id)
def test_every_example_is_shown_block_by_block(bench, example):
    layout = bench.workspace.add(example.load(), example.title).layout
    for index in range(min(len(layout.ids), 12)):
        bench.state.select(index)
        assert bench.view.block.editor.area.text
    assert not bench.window.grab().isNull()
    assert "tokens" in bench.view.status


def test_dismissing_the_clock_assumption_makes_the_manual_readable(bench, dialogs):
    bench.open()
    assert bench.view.block.text.highlighter.detected == [range(5, 25)]

    def untick(dialog):
        dialog.list.findItems("clock", Qt.MatchFlag.MatchContains)[0].setCheckState(Qt.CheckState.Unchecked)
        dialog.accept()

    dialogs.answers = [untick]
    bench.view.summary.assumptions.click()
    assert bench.text_of(4).fate == "read"
    assert bench.view.block.text.highlighter.detected == []


def test_the_growing_switch_makes_a_marked_question_hit(bench):
    bench.open(claude(words(2000), [{"role": "user", "content": [text("Why?", marked=True)]}]))
    assert bench.text_of(1).fate == "written"
    bench.view.grows.click()
    assert bench.text_of(1).fate == "read"


def test_deleting_every_block_leaves_a_layout_to_add_to(bench):
    bench.open()
    bench.press(*["Del"] * 7)
    assert bench.document.layout.ids == ()
    bench.cards.setFocus()
    bench.press("Ins")
    assert bench.order == "New"


def test_each_document_keeps_its_selection_and_edits_made_elsewhere_are_seen(bench):
    first = bench.open()
    bench.state.select(5)
    bench.open(claude("Other"))
    bench.workspace.set_current(first)
    assert bench.area.text == "Question?"
    bench.view.hide()
    first.apply("Replace", bench.document.layout)
    bench.view.show()
    assert bench.cards.rows.count == 2 and bench.state.is_inspected


def test_a_broken_rules_file_is_named_and_the_text_stays_editable(bench, qtbot):
    user_rules_path().parent.mkdir(parents=True, exist_ok=True)
    user_rules_path().write_text("[[rule", encoding="utf-8")
    bench.open()
    assert "rules.toml" in bench.view.summary.doubts.text()
    bench.state.select(3)
    qtbot.keyClicks(bench.area, "x")
    assert "xRules" in bench.order
    bench.press("Ctrl+B")
    assert "rules.toml" in bench.refusal


def test_copy_and_save(bench, qtbot, dialogs, tmp_path):
    bench.open()
    menu = bench.view.commands.export_menu
    bench.choose(menu, "JSON")
    qtbot.waitUntil(lambda: "Manual" in QApplication.clipboard().text())
    assert json.loads(QApplication.clipboard().text()) == bench.body
    dialogs.paths = [tmp_path / "send.py"]
    bench.choose(menu, "Save to a file", "Python")
    qtbot.waitUntil((tmp_path / "send.py").exists)
    assert "import anthropic" in (tmp_path / "send.py").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_saved_request_that_holds_a_secret_is_private(bench, qtbot, dialogs, tmp_path):
    bench.open(claude("Rules", mcp_servers=[{"name": "shop", "authorization_token": "hush"}]))
    dialogs.paths = [path := tmp_path / "request.json"]
    bench.choose(bench.view.commands.export_menu, "Save to a file", "JSON")
    qtbot.waitUntil(path.exists)
    assert "hush" in path.read_text(encoding="utf-8")
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_export_never_replaces_an_open_layout(bench, qtbot, dialogs, tmp_path):
    path = bench.open().path = tmp_path / "a.layout.json"
    path.write_text("the layout")
    dialogs.paths = [path]
    bench.choose(bench.view.commands.export_menu, "Save to a file", "JSON")
    qtbot.waitUntil(lambda: bool(dialogs.seen))
    assert path.read_text() == "the layout"


def test_the_panel_fits_the_smallest_window(bench, qtbot):
    bench.window.resize(1100, 700)
    bench.open()
    bench.state.select(5)
    bench.reviewed()
    qtbot.wait(1)
    assert bench.window.size().toTuple() == (1100, 700)
    assert bench.view.frame.panel_area.horizontalScrollBar().maximum() == 0


def test_count_exactly_asks_before_anything_is_sent(bench, qtbot, dialogs):
    bench.open()
    bench.view.commands.count.trigger()
    qtbot.waitUntil(lambda: bool(dialogs.seen), timeout=30_000)
    assert dialogs.seen[0].startswith("Count exactly")


def test_no_boundary_is_drawn_below_one_that_changes_more_often(qtbot, bench, tmp_path):
    def boundaries(*lines):
        (path := tmp_path / f"{len(bench.workspace.documents)}.j2").write_text("\n\n".join([*lines, words(2000)]))
        bench.window.open_paths([path])
        qtbot.waitUntil(lambda: bench.state.document is not None and bench.state.document.path == path)
        bench.reviewed()
        return [each.words for each in bench.cards.rows.between if isinstance(each, BoundaryRow)]

    clock, guest = "## Clock\nTime: {{ now }}", "## Guest\nName: {{ guest }}"
    assert boundaries(clock, guest) == ["Cache boundary · “now” changes on every call"]
    assert boundaries(guest, clock)[0] == "From here on, the prompt differs for every user · “guest”"
    assert "not the tools and messages" in bench.view.summary.scope.text()
    assert "Stand-ins: " in bench.view.variables.list.item(0).text()


def test_a_change_that_costs_nothing_has_no_red_boundary(bench):
    clock = next(each for each in examples() if each.title.startswith("Clock")).load()
    bench.workspace.add(convert(ESTIMATOR, clock, "gemini", "gemini-3.8-flash", None).layout, "Under the minimum")
    bench.reviewed()
    assert [each for each in bench.view.review.findings if each.sources]
    assert not [each for each in bench.cards.rows.between if isinstance(each, BoundaryRow) and each.costs]


def test_tags_that_do_not_fit_become_a_count(bench):
    tags = [Tag(f"{name} · every user", True) for name in ("name", "plan", "language")]
    fit = bench.cards.row_painter.tags_that_fit
    assert fit(tags, 900) == tags
    assert fit(tags, 160) == [tags[0], Tag("+2", True)]


def test_a_new_layout_does_not_say_that_it_is_missing_from_a_program(qtbot, bench, tmp_path):
    bench.workspace.set_source_folder(tmp_path)
    bench.open(claude([text("Be brief.", marked=True)], []))
    bench.reviewed()
    settle(qtbot, bench.window)
    assert bench.view.findings.entries
    assert not [each for each in bench.view.findChildren(SourceLinks) if "not found" in each.note.text()]


def test_a_preview_does_not_call_a_measured_workload_assumed(bench, qtbot):
    clock = next(each for each in examples() if each.title.startswith("Clock")).load()
    document = bench.workspace.add(replace(clock, workload=Workload(log_seconds=86_000)), "Measured")
    qtbot.addWidget(dialog := OptimiseDialog(ESTIMATOR, bench.view, document))
    qtbot.waitUntil(dialog.accept_button.isEnabled, timeout=60_000)
    assert dialog.verdict.text().endswith("replayed on calls at the log's pace")
