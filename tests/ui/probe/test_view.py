import gc

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QPlainTextEdit

from tests.builders import claude, layout_of, outline_of, text
from tests.dialect_names import Dialects
from tests.probe.provider import BODIES, CLAUDE, KEY, MANUAL, cut_off, fixed, reply, stall
from workbench.core.cause import Cause
from workbench.files.history import History
from workbench.probe.endpoints import EndpointDefinition, save_endpoint
from workbench.ui.document import Document
from workbench.ui.probe.view import ProbeView

CLOCKED = claude([text("Now: 2027-01-04T09:30:00Z"), text(MANUAL, marked=True)])


@pytest.fixture
def view(qtbot, workspace, dialogs, provider, standing_in):
    standing_in("anthropic")
    save_endpoint(EndpointDefinition("mine", base_url=provider.url))
    save_endpoint(EndpointDefinition("gateway", base_url="https://gateway.example"))
    workspace.add(layout_of(CLAUDE), "shop")
    made = ProbeView(workspace)
    qtbot.addWidget(made)
    made.show()
    ready(qtbot, made)
    yield made
    made.shut_down()


def ready(qtbot, view):
    qtbot.waitUntil(lambda: view.panel.send_button.isEnabled() and not view.busy, timeout=20000)


def aim(qtbot, view, label):
    view.panel.endpoint_box.setCurrentText(label)
    ready(qtbot, view)


def press(qtbot, button):
    assert button.isEnabled() and button.isVisible()
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def send(qtbot, view):
    press(qtbot, view.panel.send_button)
    ready(qtbot, view)


def words_in(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisibleTo(widget))


def test_it_shows_the_plan_and_sends_nothing_by_itself(qtbot, view, provider):
    aim(qtbot, view, "mine")
    assert (view.run.results, view.results.table.rowCount(), provider.seen) == ((), 2, [])
    assert f"2 calls to {provider.url.removeprefix('http://')}\nAt most $0.0" in words_in(view.panel)


def test_the_probe_button_runs_the_sandbox_on_the_layout_as_it_stands(qtbot, view, workspace, dialogs):
    for body, cause in ((CLOCKED, Cause.VOLATILE_VALUE), (CLAUDE, None), (CLAUDE, None)):
        workspace.current.apply("Edit", layout_of(body))
        view.start_probe()
        ready(qtbot, view)
        assert [result.cause for result in view.run.results] == [Cause.COLD_START, cause]
    assert (view.results.source.text(), dialogs.seen) == ("simulated", [])
    assert view.results.headline.text() == "Call 2 read the cache, as predicted."


def test_the_probe_button_asks_before_a_real_endpoint(qtbot, view, provider, dialogs):
    aim(qtbot, view, "mine")
    view.start_probe()
    assert "At most $" in dialogs.seen[0] and not view.busy and provider.seen == []
    dialogs.answers = ["Send 2 calls"]
    view.start_probe()
    ready(qtbot, view)
    assert len(provider.seen) == 2


def test_measured_figures_are_shown_and_correct_the_estimates(qtbot, view, provider, workspace):
    provider.script = [reply(write=7770), reply(read=7770)]
    view.panel.plan_box.setCurrentText("Cold, then the same bytes")
    aim(qtbot, view, "my-anthropic")
    with qtbot.waitSignal(workspace.estimates_changed):
        send(qtbot, view)
    assert view.results.source.text().startswith("measured at 127.0.0.1")
    assert view.results.table.item(1, 1).data(Qt.ItemDataRole.AccessibleTextRole).startswith("7,770, predicted ≈")
    assert "cache entry expires in " in view.status and "Request id req-42" in words_in(view.results)
    assert workspace.estimator.prepare(outline_of(CLAUDE)).tokens == 7777


def test_rows_fill_in_as_replies_arrive_and_cancel_works_mid_stream(qtbot, view, provider, dialogs):
    provider.script = [reply(), stall]
    aim(qtbot, view, "mine")
    press(qtbot, view.panel.send_button)
    qtbot.waitUntil(lambda: provider.stalled.is_set() and len(view.run.results) == 1, timeout=20000)
    assert view.status.startswith("Call 2 of 2")
    assert [result.cost is None for result in History().load(1).results] == [False, True]
    assert not view.may_close()
    press(qtbot, view.panel.cancel_button)
    ready(qtbot, view)
    assert view.results.headline.text() == "Call 2 was cancelled." and History().load(1).stopped == "Cancelled."


def test_over_the_cap_nothing_can_be_sent(qtbot, view, provider, dialogs):
    aim(qtbot, view, "mine")
    view.panel.cap.setValue(0.01)
    assert not view.panel.send_button.isEnabled()
    view.start_probe()
    qtbot.waitUntil(lambda: not view.busy)
    assert "and the cap is $0.01" in words_in(view.panel)
    assert not view.panel.send_button.isEnabled() and provider.seen == []


def test_an_unknown_price_has_a_confirmation_of_its_own(qtbot, view, workspace, dialogs, wire):
    workspace.add(layout_of({**BODIES[Dialects.OPENAI_CHAT], "model": "never-heard-of-it"}), "odd")
    view.panel.pause.setValue(0)
    aim(qtbot, view, "gateway")
    dialogs.answers = ["Send 2 calls", "Cancel"]
    send(qtbot, view)
    assert dialogs.seen[1].startswith("Accept an unknown cost?") and wire == []
    dialogs.answers = ["Send 2 calls", "Send at an unknown cost"]
    send(qtbot, view)
    assert len(wire) == 2


def test_a_keyed_gateway_on_this_machine_has_that_confirmation_too(
    qtbot, view, workspace, dialogs, provider, monkeypatch
):
    monkeypatch.setenv("GATEWAY_KEY", KEY)
    save_endpoint(EndpointDefinition("keyed", base_url=provider.url, key_env="GATEWAY_KEY"))
    workspace.add(layout_of({**BODIES[Dialects.OPENAI_CHAT], "model": "never-heard-of-it"}), "odd")
    view._load_endpoints()
    aim(qtbot, view, "keyed")
    dialogs.answers = ["Send 2 calls", "Cancel"]
    send(qtbot, view)
    assert dialogs.seen[1].startswith("Accept an unknown cost?") and provider.seen == []


def test_a_key_entered_with_no_keyring_is_held_used_and_never_shown(qtbot, view, dialogs, wire, home):
    def type_key(dialog):
        field = dialog.findChild(QLineEdit)
        assert field.echoMode() == QLineEdit.EchoMode.Password
        field.setText(KEY)
        dialog.accept()

    view.panel.endpoint_box.setCurrentText("Anthropic")
    qtbot.waitUntil(view.panel.key_button.isVisible)
    assert not view.panel.send_button.isEnabled()
    dialogs.answers = [type_key]
    press(qtbot, view.panel.key_button)
    ready(qtbot, view)
    assert "there is no system keyring" in dialogs.seen[1] and view.panel.key.text() == "Key: held in memory"
    send(qtbot, view)
    assert [request.headers["authorization"] for request in wire] == [f"Bearer {KEY}"] * 2
    written = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert KEY not in words_in(view) + "".join(dialogs.seen) and KEY.encode() not in written


def test_a_failure_gives_the_providers_words_as_plain_text(qtbot, view, provider):
    provider.script = [fixed(400, {"error": {"message": "<b>no</b>"}})]
    aim(qtbot, view, "mine")
    send(qtbot, view)
    explanation = view.results.explanation
    assert "400: <b>no</b>" in explanation.text() and explanation.textFormat() == Qt.TextFormat.PlainText


def test_a_and_b_with_full_replies_and_on_to_compare(qtbot, view, workspace):
    a, b = workspace.current, workspace.add(layout_of(CLOCKED), "clocked")
    view.show_documents(a, b)
    view.panel.full_replies.setChecked(True)
    ready(qtbot, view)
    send(qtbot, view)
    assert (view.run.title, view.run.plan) == ("shop and clocked", "A, then B")
    qtbot.waitUntil(lambda: sum(each.isVisible() for each in view.results.findChildren(QPlainTextEdit)) == 2)
    with qtbot.waitSignal(workspace.compare_requested) as asked:
        press(qtbot, view.results.compare_button)
    assert [document.layout.request.body for document in asked.args] == [CLAUDE, CLOCKED]


def test_a_plan_that_does_not_fit_says_why_and_the_button_does_not_hang(qtbot, view):
    view.panel.plan_box.setCurrentText("Each sample")
    for _ in range(2):
        view.start_probe()
        qtbot.waitUntil(lambda: not view.busy)
    assert "no variables" in words_in(view.panel) and view.run is None


def test_earlier_runs(qtbot, view, provider, dialogs, tmp_path):
    earlier, table = view.earlier, view.earlier.table

    def act(name, row):
        table.selectAll() if row is None else table.selectRow(row)
        press(qtbot, earlier.buttons[name])

    view.panel.label.setText("v1")
    aim(qtbot, view, "mine")
    send(qtbot, view)
    aim(qtbot, view, "Sandbox (simulated, free)")
    qtbot.waitUntil(lambda: table.rowCount() == 1)
    act("Rerun", 0)
    qtbot.waitUntil(lambda: table.rowCount() == 2)
    assert view.run.simulated and len(provider.seen) == 2
    act("Open", 1)
    qtbot.waitUntil(lambda: view.run.id == 1)
    assert view.run.label == "v1"
    act("Compare", None)
    qtbot.waitUntil(lambda: "Two runs" in "".join(dialogs.seen))
    dialogs.answers, dialogs.paths = ["CSV"], [tmp_path / "runs.csv"]
    act("Export", None)
    qtbot.waitUntil((tmp_path / "runs.csv").exists)
    assert len((tmp_path / "runs.csv").read_text("utf-8").splitlines()) == 5
    dialogs.answers = ["Delete"]
    act("Delete", None)
    qtbot.waitUntil(lambda: table.rowCount() == 0)
    assert History().summaries() == []


def test_documents_that_only_the_view_holds_stay_alive(qtbot, view):
    view.show_documents(Document(layout_of(CLAUDE), "shop, sample A"), Document(layout_of(CLOCKED), "shop, sample B"))
    gc.collect()
    ready(qtbot, view)
    assert view.run.title == "shop, sample A and sample B"


@pytest.mark.parametrize("modifier", [Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.NoModifier])
def test_the_keys_that_ask_for_a_probe_do_not_also_confirm_it(qtbot, view, provider, dialogs, modifier):
    aim(qtbot, view, "mine")
    dialogs.answers = [lambda dialog: qtbot.keyClick(dialog.focusWidget(), Qt.Key.Key_Return, modifier)]
    view.start_probe()
    assert len(dialogs.seen) == 1 and not view.busy and provider.seen == []


def test_an_edit_during_a_run_does_not_hide_its_results(qtbot, view, workspace):
    press(qtbot, view.panel.send_button)
    workspace.current.apply("Edit", layout_of(CLOCKED))
    ready(qtbot, view)
    assert [result.cause for result in view.run.results] == [Cause.COLD_START, None]


def test_no_figure_is_cut_short_in_a_small_window(qtbot, view, provider):
    provider.script = [reply(), cut_off]
    view.resize(900, 600)
    aim(qtbot, view, "mine")
    send(qtbot, view)
    spent = view.results.tiles[1].value
    assert spent.text().startswith("≥ ")
    labels = (spent, view.results.tiles[0].caption)
    qtbot.waitUntil(lambda: all(each.width() >= each.fontMetrics().horizontalAdvance(each.text()) for each in labels))
