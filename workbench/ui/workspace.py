"""The workspace holds the open documents, opens more, and lets one view ask for another."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from PySide6.QtCore import QObject, Signal

from workbench.cache.estimator import Estimator
from workbench.cache.providers import built_in_providers
from workbench.core.block import Outline
from workbench.core.errors import Refused, WorkbenchError
from workbench.core.figures import sentence
from workbench.core.layout import Layout, Variable, Workload
from workbench.core.request import Dialect
from workbench.core.rules import Provider
from workbench.core.text import utf8
from workbench.files.examples import Example
from workbench.files.layout_file import SUFFIX
from workbench.files.overrides import Overrides
from workbench.files.settings import Settings
from workbench.files.stamp import Stamp, stamp_of
from workbench.report.sentences import words
from workbench.session import Session
from workbench.ui.document import Document
from workbench.ui.learning import LogPrompts
from workbench.ui.tasks import Runner
from workbench.ui.widgets.dialogs import show_error, show_message

if TYPE_CHECKING:
    from workbench.files.importing import Opened
    from workbench.files.templates.origin import TemplateOrigin
    from workbench.layout.learning import LearnedPrompt

PASTED = "Pasted request"
_Result = TypeVar("_Result")


class OpenResult(NamedTuple):
    path: Path | None
    stamp: Stamp
    result: "Opened | WorkbenchError"


class PromptChoice(NamedTuple):
    """This says which prompt of a template or a source file to read, and how."""

    name: str
    overrides: Overrides
    measured: tuple[Variable, ...] = ()
    workload: Workload | None = None

    @classmethod
    def of(cls, origin: "TemplateOrigin") -> "PromptChoice":
        return cls(origin.name, origin.overrides, origin.measured, origin.workload)


def read_path(
    estimator: Estimator, path: Path, dialect: Dialect | None = None, choice: PromptChoice | None = None
) -> OpenResult:
    """Reads a file on a worker thread. The readers are imported here, so that start-up does not wait for them."""
    from workbench.files.importing import IsALog, open_file, open_template

    stamp = stamp_of(path)
    try:
        if path.is_dir():
            raise IsALog(f"{path}: is a folder")
        literal = bool(choice and choice.overrides.literal)
        opened = open_file(estimator, "-" if path == Path("-") else path, dialect=dialect, literal=literal)
        if choice and (origin := opened.template):
            # A file's only prompt is the same one under any name.
            name = choice.name if origin.file.prompts[1:] else origin.name
            prompt = origin.file.prompt(name)
            # A model that the file names may have been edited there, so it outranks the one that a log showed.
            overrides = origin.overrides if prompt.model or (prompt.call or {}).get("model") else choice.overrides
            chosen = replace(origin, name=name, overrides=overrides, measured=choice.measured, workload=choice.workload)
            opened = opened if chosen == origin else open_template(estimator, chosen)
        return OpenResult(path, stamp, opened)
    except WorkbenchError as error:
        return OpenResult(path, stamp, error)


def _read_text(estimator: Estimator, text: str) -> OpenResult:
    from workbench.files.importing import open_bytes

    try:
        return OpenResult(None, (), open_bytes(estimator, utf8(text), "The pasted text"))
    except WorkbenchError as error:
        return OpenResult(None, (), error)


def title_of(path: Path) -> str:
    return path.name.removesuffix(SUFFIX) or path.name


def _report_errors(errors: Sequence[WorkbenchError]) -> None:
    from workbench.files.importing import IsAResponse

    if len(errors) > 1:
        show_message(None, f"{len(errors)} files could not be opened", "\n\n".join(map(sentence, errors)))
    else:
        title = "This is a response" if isinstance(errors[0], IsAResponse) else "This could not be opened"
        show_error(None, title, errors[0])


class Workspace(QObject):
    documents_changed = Signal()
    current_changed = Signal()
    state_changed = Signal()
    """This relays `Document.state_changed` for every open document."""
    layout_changed = Signal()
    """This relays `Document.changed` for every open document."""
    estimates_changed = Signal()
    """The vocabulary has arrived or a count was measured, so token figures are out of date."""
    started = Signal()
    opening_changed = Signal(bool)
    status_posted = Signal(str)

    design_requested = Signal()
    compare_requested = Signal(object, object)
    probe_requested = Signal(object, object)
    traffic_requested = Signal(object, str)
    log_pasted = Signal(object)
    run_requested = Signal()
    place_requested = Signal(int, int)
    """Design should select the passage at this block and offset of the current document."""
    source_folder_changed = Signal()

    def __init__(self, session: Session | None = None) -> None:
        super().__init__()
        self.session = session or Session()
        self.settings = Settings()
        self.documents: list[Document] = []
        self.current: Document | None = None
        self.prompts = LogPrompts(self)
        self.source_folder: Path | None = None
        """The user's program is in this folder, so the lines of causes and findings are looked for there."""
        self.is_starting = False
        """Until the first paint, views leave out what would have to load more code."""
        self._runners: dict[Runner, Callable[[], object] | None] = {}
        """Each read in progress has a runner, and may have a function to call if it is cancelled."""

    @property
    def estimator(self) -> Estimator:
        """Ask for it each time: a measurement, the vocabulary or an edit of the user's rule file replaces it."""
        held = self.session.estimator
        if (current := held.with_current_rules()) is not held:
            self.session.estimator = current
        return current

    @property
    def providers(self) -> list[Provider]:
        """A mistake in the user's rule file, which the views report, leaves the built-in providers."""
        try:
            return list(self.estimator.providers.values())
        except WorkbenchError:
            return list(built_in_providers().values())

    def set_estimator(self, estimator: Estimator) -> None:
        if estimator is not self.session.estimator:
            self.session.estimator = estimator
            self.estimates_changed.emit()

    def finish_starting(self) -> None:
        self.is_starting = False
        self.started.emit()

    def set_source_folder(self, folder: Path) -> None:
        self.source_folder = folder
        self.source_folder_changed.emit()

    def add(self, layout: Layout, title: str, unsaved: bool = False) -> Document:
        """Opens `layout` as the current document. `unsaved` is for work that closing should ask about."""
        document = Document(layout, self.unused_title(title))
        if unsaved:
            document.saved_layout = None
        self.set_current(document)
        return document

    def adopt(self, document: Document) -> None:
        if document not in self.documents:
            self.documents.append(document)
            document.state_changed.connect(self.state_changed)
            document.changed.connect(self.layout_changed)
            self.documents_changed.emit()

    def set_current(self, document: Document | None) -> None:
        if document:
            self.adopt(document)
        if document is not self.current:
            self.current = document
            self.current_changed.emit()

    def remove(self, document: Document) -> None:
        position = self.documents.index(document)
        self.documents.remove(document)
        document.state_changed.disconnect(self.state_changed)
        document.changed.disconnect(self.layout_changed)
        if document is self.current:
            self.set_current(self.documents[min(position, len(self.documents) - 1)] if self.documents else None)
        self.documents_changed.emit()

    def unused_title(self, title: str) -> str:
        taken = {document.title for document in self.documents}
        candidates = [title, *(f"{title} {number}" for number in range(2, len(taken) + 2))]
        return next(candidate for candidate in candidates if candidate not in taken)

    def check_not_template(self, path: Path) -> None:
        """Refuses to have a layout or a request written over an open template."""
        if any(each.template and each.path and each.path.resolve() == path.resolve() for each in self.documents):
            raise Refused(f"{path.name} is a template or a source file, and only Apply to file writes its format")

    def set_status(self, text: str) -> None:
        """Shows a passing message, such as "Copied". A view sets its lasting line with `View.set_status`."""
        self.status_posted.emit(text)

    def show_design(self, document: Document) -> None:
        self.set_current(document)
        self.design_requested.emit()

    def show_compare(self, a: Document, b: Document | None = None) -> None:
        """Compares `a` with `b`, or two renders of `a` if there is no `b`."""
        self.compare_requested.emit(a, b)
        # This comes second, or Design would start on a large document while it is still in front.
        if opened := [each for each in (a, b) if each in self.documents]:
            self.set_current(opened[-1])

    def show_probe(self, a: Document, b: Document | None = None) -> None:
        """Sets the probe up, and sends nothing."""
        self.probe_requested.emit(a, b)

    def show_traffic(self, paths: Sequence[Path], title: str = "") -> None:
        """A log with no `title` is named after its first file."""
        self.traffic_requested.emit(list(paths), title)

    @property
    def is_opening(self) -> bool:
        return bool(self._runners)

    def open_paths(self, paths: Sequence[Path], done: Callable[[Document], object] | None = None) -> None:
        """Shows one request in Design, two in Compare, and logs in Traffic. `done` takes the request instead."""
        paths = [path if path == Path("-") else Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100
        self.read(lambda: [read_path(self.estimator, path) for path in paths], partial(self._show_results, done))

    def open_prompt(self, sibling: Document, name: str) -> None:
        """Opens another prompt of the file that `sibling` came from."""
        if (path := sibling.path) and sibling.template:
            choice = PromptChoice(name, Overrides(literal=sibling.template.overrides.literal))
            self.read(lambda: [read_path(self.estimator, path, None, choice)], partial(self._show_results, None))

    def open_text(self, text: str, done: Callable[[Document], object] | None = None) -> None:
        self.read(lambda: _read_text(self.estimator, text), partial(self._show_text_result, text, done))

    def make_layout(self, title: str, first: Outline, second: Outline | Path | str, found: str = "") -> None:
        """Learns a layout from two requests, and shows it in Design.

        The second may still be a file or pasted text. If that turns out to be a log, it opens as any log does.
        """
        estimator = self.estimator

        def work() -> "LearnedPrompt | OpenResult":
            from workbench.dialects.render import render
            from workbench.layout.learning import layout_from

            if isinstance(second, Outline):
                return layout_from(estimator, first, second)
            reading = read_path(estimator, second) if isinstance(second, Path) else _read_text(estimator, second)
            if isinstance(reading.result, WorkbenchError):
                return reading
            return layout_from(estimator, first, render(reading.result.layout))

        def show(learned: "LearnedPrompt | OpenResult") -> None:
            if isinstance(learned, OpenResult):
                if isinstance(second, str):
                    self._show_text_result(second, None, learned)
                else:
                    self._show_results(None, [learned])
                return
            document = self.add(learned.layout, f"{title} layout", unsaved=True)
            document.found = found
            document.set_notices(tuple(map(words, learned.remarks)))
            self.show_design(document)

        self.read(work, show)

    def open_example(self, example: Example) -> None:
        """An example that is open and unedited is shown again, not opened twice."""
        for document in self.documents:
            if document.example == example.id and not document.modified:
                break
        else:
            document = self.add_example(example)
        if earlier := example.load_earlier():
            self.show_compare(Document(earlier, f"{example.title}, before"), document)
        else:
            self.show_design(document)

    def add_example(self, example: Example) -> Document:
        document = Document(example.load(), self.unused_title(example.title))
        document.example = example.id
        self.adopt(document)
        return document

    def read(
        self,
        work: Callable[[], _Result],
        done: Callable[[_Result], object],
        cancelled: Callable[[], object] | None = None,
    ) -> None:
        """Runs `work` off the UI thread. Each read has a runner of its own, so a later one cannot drop an earlier."""
        runner = Runner(self)
        self._runners[runner] = cancelled
        runner.busy_changed.connect(lambda busy: None if busy else self._release(runner))
        runner.start(lambda job: work(), done)
        self.opening_changed.emit(True)

    def cancel_opening(self) -> None:
        for runner, cancelled in list(self._runners.items()):
            runner.cancel()
            if cancelled:
                cancelled()

    def shut_down(self) -> None:
        self.prompts.shut_down()
        for runner in list(self._runners):
            runner.cancel()

    def _release(self, runner: Runner) -> None:
        del self._runners[runner]
        runner.deleteLater()
        self.opening_changed.emit(self.is_opening)

    def _show_text_result(self, text: str, done: Callable[[Document], object] | None, reading: OpenResult) -> None:
        from workbench.files.importing import IsALog

        if isinstance(reading.result, IsALog):
            self.log_pasted.emit(text)
        else:
            self._show_results(done, [reading])

    def _show_results(self, done: Callable[[Document], object] | None, readings: Sequence[OpenResult]) -> None:
        from workbench.files.importing import IsALog

        documents, logs, errors = [], [], []
        for path, stamp, result in readings:
            if isinstance(result, IsALog) and path and path.exists():
                logs.append(path)
                self.settings.add_recent_file(path)
            elif isinstance(result, WorkbenchError):
                errors.append(result)
            else:
                documents.append(self.admit(result, path, stamp))
                if path and path.is_file():
                    self.settings.add_recent_file(path)
        if documents:
            self._show(documents, done)
        if logs:
            self.show_traffic(logs)
        if errors:
            _report_errors(errors)

    def admit(self, opened: "Opened", path: Path | None, stamp: Stamp) -> Document:
        """Adds a document for what was read, or returns the existing one if its file is open already."""
        # A pipe, such as standard input, cannot be read again.
        path = path if path and path.is_file() else None
        origin = opened.template if path else None
        name = origin.name if origin and origin.file.prompts[1:] else None
        for other in self.documents:
            is_same_prompt = name is None or other.template is None or other.template.name == name
            if path and other.path and other.path.resolve() == path.resolve() and is_same_prompt:
                return other
        title = (title_of(path) if path else PASTED) + (f": {name}" if name else "")
        if path and self.unused_title(title) != title:
            title = f"{path.parent.name}/{title}"
        document = Document(opened.layout, self.unused_title(title), path)
        document.is_import, document.stamp, document.template = not opened.is_layout, stamp, origin
        document.notices, document.assumed = opened.notices, opened.layout if opened.dialect_assumed else None
        if path is None:
            document.saved_layout = None
        self.adopt(document)
        return document

    def _show(self, documents: Sequence[Document], done: Callable[[Document], object] | None) -> None:
        if done:
            self.set_current(self.current or documents[0])
            done(documents[0])
        elif len(documents) == 2:
            self.show_compare(*documents)
        else:
            self.show_design(documents[0])
