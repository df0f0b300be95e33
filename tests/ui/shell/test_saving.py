import errno
import json
import os

import pytest

from tests.builders import claude, layout_of
from tests.ui.shell.driving import edit, finish_reading, first_text, press
from workbench.files.followed import follow
from workbench.files.layout_file import dump_layout, load_layout, save_layout


def saved_text(path):
    return load_layout(path.read_bytes()).outline.blocks[0].text


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "bot.layout.json"
    save_layout(layout_of(claude("First")), path)
    return path


def test_save_writes_a_layout_in_place(start, path, dialogs):
    window = start(path)
    edit(window.workspace.current)
    assert window.isWindowModified()
    press(window, "Ctrl+S")
    assert saved_text(path) == "Edited. First"
    assert not window.isWindowModified()
    assert dialogs.seen == dialogs.suggested == []


def test_save_never_replaces_an_imported_request(start, write, dialogs):
    path = write("bot.json", claude("First"))
    before, window = path.read_bytes(), start(path)
    document = window.workspace.current
    edit(document)
    dialogs.paths = [path, path.with_name("named")]
    press(window, "Ctrl+S")
    assert dialogs.suggested == [str(path.with_name("bot.layout.json"))]
    assert "left as it is" in dialogs.seen[0]
    assert document.modified
    press(window, "Ctrl+S")
    assert saved_text(path.with_name("named.layout.json")) == "Edited. First"
    assert (document.title, document.modified, path.read_bytes()) == ("named", False, before)


def test_work_on_a_read_only_file_can_be_saved_elsewhere_on_the_way_out(start, path, dialogs):
    window = start(path)
    edit(window.workspace.current)
    path.chmod(0o444)
    dialogs.answers, dialogs.paths = ["Save", "Save as…"], [path.with_name("copy")]
    assert window.close()
    assert "read-only" in dialogs.seen[1]
    assert (saved_text(path), saved_text(path.with_name("copy.layout.json"))) == ("First", "Edited. First")


def test_in_compare_save_writes_the_side_that_is_edited(start, path, write):
    window = start(write("other.json", claude("Other")), path)
    a, b = window.front.shown_pair()
    window.workspace.set_current(a)
    edit(b)
    press(window, "Ctrl+S")
    assert saved_text(path) == "Edited. First"


def test_a_write_that_runs_out_of_room_leaves_the_old_file_and_the_window(start, path, dialogs):
    resource = pytest.importorskip("resource")
    window, before = start(path), path.read_bytes()
    edit(window.workspace.current, "Long. " * 1_000_000)
    dialogs.answers = ["Save"]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, limits[1]))
    try:
        assert not window.close()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert os.strerror(errno.EFBIG) in dialogs.seen[1]
    assert path.read_bytes() == before
    assert not list(path.parent.glob("*.tmp"))


@pytest.mark.parametrize(
    ("answer", "closes", "on_disk"),
    [("Cancel", False, "First"), ("Don't save", True, "First"), ("Save", True, "Edited. First")],
)
def test_closing_asks_first(start, path, dialogs, answer, closes, on_disk):
    window = start(path)
    edit(window.workspace.current)
    dialogs.answers = [answer]
    assert window.close() is closes
    assert saved_text(path) == on_disk


@pytest.mark.parametrize(
    ("answer", "on_disk"), [("Cancel", "Theirs"), ("Save as…", "Theirs"), ("Overwrite", "Edited. First")]
)
def test_a_change_from_outside_is_noticed_before_it_is_overwritten(start, path, dialogs, answer, on_disk):
    window = start(path)
    edit(window.workspace.current)
    save_layout(layout_of(claude("Theirs")), path)
    dialogs.answers = [answer]
    press(window, "Ctrl+S")
    assert "changed on disk" in dialogs.seen[0]
    assert saved_text(path) == on_disk


def test_a_newer_layout_is_refused_untouched(window, path, dialogs, qtbot):
    newer = json.loads(path.read_bytes())
    newer[next(iter(newer))] += 1
    path.write_text(json.dumps(newer))
    window.open_paths([path])
    finish_reading(qtbot, window)
    dialogs.paths = [path]
    press(window, "Ctrl+Shift+S")
    assert ["newer" in text for text in dialogs.seen] == [True, True]
    assert json.loads(path.read_bytes()) == newer


def test_an_unedited_document_follows_its_file_each_time_it_is_replaced(start, path, qtbot):
    document = start(path).workspace.current
    for text in ("Second", "Third"):
        save_layout(layout_of(claude(text)), path)
        qtbot.waitUntil(lambda text=text: first_text(document) == text)
    assert not document.modified
    document.undo_stack.undo()
    assert first_text(document) == "First"


def test_edits_are_never_reloaded_away_unasked(start, path, qtbot):
    window = start(path)
    document = window.workspace.current
    edit(document)
    save_layout(layout_of(claude("Theirs")), path)
    qtbot.waitUntil(window.notice_bar.reload_button.isVisible)
    assert first_text(document) == "Edited. First"
    window.notice_bar.reload_button.click()
    qtbot.waitUntil(lambda: first_text(document) == "Theirs")
    press(window, "Ctrl+Z")
    assert first_text(document) == "Edited. First"


def test_a_file_that_breaks_or_goes_leaves_the_document_and_closing_asks(start, path, qtbot, dialogs):
    window = start(path)
    path.write_text("{")
    qtbot.waitUntil(lambda: "cannot be read" in window.notice_bar.text.text())
    path.unlink()
    qtbot.waitUntil(lambda: "no longer on disk" in window.notice_bar.text.text())
    dialogs.answers = ["Save"]
    window.close()
    assert saved_text(path) == "First"


@pytest.fixture
def following(write, tmp_path):
    manual, path = write("shop/manual.md", "Version 1"), tmp_path / "shop" / "bot.layout.json"
    path.write_bytes(dump_layout(follow(layout_of(claude("First")), 0, manual, manual.parent)))
    return path


def test_a_block_follows_its_file(start, following, write, qtbot):
    document = start(following).workspace.current
    for text in ("Version 2", "Version three"):
        write("shop/manual.md", text)
        qtbot.waitUntil(lambda text=text: first_text(document) == text)
    assert not document.modified


@pytest.mark.parametrize(("folder", "follows"), [(".", "shop/manual.md"), ("other", None)])
def test_saving_elsewhere_never_follows_a_namesake(start, following, write, dialogs, folder, follows):
    window = start(following)
    target = write(f"{folder}/manual.md", "Another manual").with_name("copy.layout.json")
    dialogs.paths = [target]
    press(window, "Ctrl+Shift+S")
    assert load_layout(target.read_bytes()).note(0).file == follows
    assert saved_text(target) == "Version 1"
