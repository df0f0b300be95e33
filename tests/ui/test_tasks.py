import threading
import time
import weakref
from functools import partial

import pytest
import shiboken6
from PySide6.QtCore import QObject

from workbench.core.errors import WorkbenchError
from workbench.ui import tasks
from workbench.ui.tasks import Cancelled, Runner


@pytest.fixture
def runner(qapp):
    parent = QObject()
    yield Runner(parent)


def until_stopped(job):
    assert job.stop.wait(5)
    job.report("cleaning up")
    return "stopped"


def fail(error):
    raise error


def test_work_runs_off_the_ui_thread_and_reports_on_it_in_order(runner, qtbot):
    def work(job):
        job.report(1)
        job.report(2)
        return threading.current_thread()

    def note(value):
        seen.append((value, threading.current_thread()))

    seen, main = [], threading.main_thread()
    runner.start(work, note, progress=note)
    qtbot.waitUntil(lambda: not runner.busy)
    assert seen[:2] == [(1, main), (2, main)]
    assert seen[2][0] is not main
    assert seen[2][1] is main


def test_the_latest_wins_and_work_that_never_began_is_skipped(runner, qtbot):
    seen = []
    runner.start(until_stopped, seen.append, progress=seen.append)
    runner.start(lambda job: seen.append("skipped"), seen.append)
    runner.start(lambda job: "latest", seen.append, progress=seen.append)
    qtbot.waitUntil(lambda: not runner.busy)
    assert seen == ["latest"]


def test_asking_to_stop_delivers_and_cancelling_drops(runner, qtbot):
    seen = []
    runner.start(until_stopped, seen.append, progress=seen.append)
    runner.finish()
    runner.start(until_stopped, seen.append, progress=seen.append)
    runner.ask_to_stop()
    qtbot.waitUntil(lambda: not runner.busy)
    assert seen == ["cleaning up", "stopped"]


def test_an_expected_error_is_shown_and_any_other_is_raised(runner, qtbot, dialogs):
    runner.start(lambda job: fail(WorkbenchError("a.json: no such file")), print)
    qtbot.waitUntil(lambda: not runner.busy)
    assert "a.json: no such file" in dialogs.seen[0]
    with qtbot.captureExceptions() as raised:
        runner.start(lambda job: fail(KeyError("bug")), print)
        qtbot.waitUntil(lambda: not runner.busy)
    assert [kind for kind, _, _ in raised] == [KeyError]


def test_nothing_is_delivered_once_the_parent_is_gone(runner, qtbot):
    seen, ended = [], threading.Event()

    def work(job):
        job.report("late")
        assert job.stop.wait(5)
        ended.set()

    runner.start(work, seen.append, progress=seen.append)
    shiboken6.delete(runner.parent())
    qtbot.waitUntil(ended.is_set)
    qtbot.wait(20)
    assert seen == []


@pytest.mark.parametrize("error", [WorkbenchError, Cancelled])
def test_what_only_the_work_holds_is_freed_on_the_ui_thread_with_no_collection(runner, qtbot, error, monkeypatch):
    def post_and_linger(function, post=tasks._post):
        post(function)
        time.sleep(0.05)

    def work(held, job):
        raise error

    monkeypatch.setattr(tasks, "_post", post_and_linger)
    held, freed_on = QObject(), []
    weakref.finalize(held, lambda: freed_on.append(threading.current_thread()))
    runner.start(partial(work, held), print, str)
    del held
    qtbot.waitUntil(lambda: bool(freed_on))
    assert freed_on == [threading.main_thread()]
