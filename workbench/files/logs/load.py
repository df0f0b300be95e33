"""Opens files and folders of logs, and makes one log of their calls."""

import io
import sys
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.cache.estimator import Estimator
from workbench.core.call import Call
from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural
from workbench.files.logs.collector import CallCollector, Problem
from workbench.files.logs.formats import FileReading, make_readers
from workbench.files.logs.plain import PlainReader
from workbench.files.logs.repeats import without_repeats
from workbench.files.logs.run_totals import with_unlisted
from workbench.traffic.context import CallContext, LogEntry

Progress = Callable[[float], None]
"""A progress function is told the share that is done. It cancels by raising."""

_SUFFIXES = frozenset({".jsonl", ".ndjson", ".json", ".har", ".gz", ".log", ".csv", ".tsv"})
_STANDARD_INPUT = "-"
_BUFFER = 1 << 18
_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Log:
    entries: Sequence[LogEntry]
    """The entries are in the order of the files and their lines."""
    problems: Sequence[Problem] = ()
    formats: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """These sentences say what the formats cannot tell, and what was left out."""

    @property
    def calls(self) -> list[Call]:
        return [entry.call for entry in self.entries]

    @property
    def complete(self) -> bool:
        """Says whether everything that could hold a call was read."""
        return not any(problem.left_out for problem in self.problems)


def read_logs(
    estimator: Estimator,
    paths: Sequence[Path | str],
    model: str | None = None,
    provider: str | None = None,
    progress: Progress | None = None,
) -> Log:
    """Reads files and folders, or standard input for `-`.

    It raises only if a path that was asked for gives nothing. Any other trouble is in `Log.problems`.
    """
    loader = _LogLoader(estimator, model, provider)
    files = [(file, file == path, *_identity_and_size(file)) for path in map(Path, paths) for file in log_files(path)]
    total, done = sum(size for _, _, _, size in files) or 1, 0
    seen: set[Hashable] = set()

    def tell(position: int) -> None:
        if progress:
            progress(min(1, (done + position) / total))

    for file, required, identity, size in files:
        if identity not in seen:
            seen.add(identity)
            loader.read_file(file, tell if progress else None, required)
        done += size
    return loader.log(", ".join(map(str, paths)))


def read_log_text(
    estimator: Estimator,
    text: str,
    name: str,
    progress: Progress | None = None,
    model: str | None = None,
    provider: str | None = None,
) -> Log:
    """Reads a log from memory. It may hold keys, so it must not go through a file."""
    data, loader = text.encode("utf-8", "surrogatepass"), _LogLoader(estimator, model, provider)
    stream: io.BufferedReader = io.BufferedReader(io.BytesIO(data), _BUFFER)
    reading = loader.open(name)
    reading.read(stream, progress and (lambda: progress(stream.tell() / len(data))))
    loader.keep(reading)
    return loader.log(name)


def log_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        return iter([path])
    found = sorted(path.rglob("*"))
    return (file for file in found if _SUFFIXES.intersection(map(str.lower, file.suffixes)) and file.is_file())


def _identity_and_size(file: Path) -> tuple[Hashable, int]:
    """Returns what is the same for every path to a file, and the file's size."""
    try:
        status = file.stat()
    except OSError:
        return file, 0
    # Some network drives do not number their files.
    return (status.st_dev, status.st_ino) if status.st_ino else file.resolve(), status.st_size


class _LogLoader:
    def __init__(self, estimator: Estimator, model: str | None, provider: str | None) -> None:
        self.calls = CallCollector(estimator, model, provider)
        self._readers = make_readers(self.calls)
        self._formats: list[str] = []
        self._notes: list[str] = []
        self._files: dict[str, int] = {}
        self._unrelated: list[str] = []

    def open(self, name: str) -> FileReading:
        self.calls.file, self.calls.line = name, 0
        self._files.setdefault(name, len(self._files))
        return FileReading(self.calls, self._readers)

    def keep(self, reading: FileReading) -> None:
        self._formats += [reader.label for reader in reading.used]
        self._notes += [reader.limits for reader in reading.used]

    def log(self, name: str) -> Log:
        calls = self.calls
        for reader in self._readers.values():
            reader.finish()
        found = calls.entries
        entries = without_repeats(found)
        notes = list(dict.fromkeys(filter(None, self._notes)))
        if repeats := len(found) - len(entries):
            notes.append(f"Counted once: {plural(repeats, 'call')} that more than one file told of.")
        entries = with_unlisted(entries, calls.runs, calls.model_named)
        if not entries:
            first = f" ({calls.problems[0]})" if calls.problems else ""
            raise WorkbenchError(f"{name}: there are no model calls in it{first}")
        if not calls.telling and not calls.runs:
            calls.problems.append(Problem(name, None, "none of its calls has a request or a usage that could be read"))
        if names := self._unrelated:
            shown = ", ".join(names[:_NAMES_SHOWN]) + (" and more" if len(names) > _NAMES_SHOWN else "")
            notes.append(f"Passed over: {plural(len(names), 'file')} with no model calls ({shown}).")
        entries.sort(key=lambda entry: (self._files[entry.context.file], entry.context.line))
        return Log(entries, calls.problems, tuple(dict.fromkeys(self._formats)), tuple(notes))

    def read_file(self, file: Path, tell: Callable[[int], None] | None, required: bool) -> None:
        """A file that is no log is an error if it was asked for by name.

        In a folder it is a problem if it may hold calls, and otherwise only a note.
        """
        calls, piped = self.calls, str(file) == _STANDARD_INPUT
        reading = self.open("standard input" if piped else str(file))
        before, telling = len(calls.problems), calls.telling
        try:
            if required and not piped and self._read_history(file):
                return
            with open(sys.stdin.fileno() if piped else file, "rb", buffering=0, closefd=not piped) as opened:
                raw: io.BufferedReader = io.BufferedReader(opened, _BUFFER)
                seekable = raw.seekable()
                reading.read(raw, tell and (lambda: tell(raw.tell() if seekable else 0)))
            problems = calls.problems[before:]
            # The plain format's keys are so common that a settings file can have one.
            by_chance = list(reading.used) == [PlainReader] and calls.telling == telling
            if reading.used and (required or not by_chance or any(problem.left_out for problem in problems)):
                self.keep(reading)
                return
            calls.drop_file()
            fault = (
                f"this is not a log of model calls (line {problems[0].line}: {problems[0].message})" if problems else ""
            )
        except (OSError, EOFError, zlib.error) as error:
            fault, reading.may_hold_calls = f"it cannot be read ({getattr(error, 'strerror', None) or error})", True
        if required and fault:
            raise WorkbenchError(f"{calls.file}: {fault}")
        del calls.problems[before:]
        if reading.may_hold_calls:
            calls.problems.append(Problem(calls.file, None, fault))
        # Claude Code keeps a file of settings beside each subagent's transcript.
        elif fault and not file.name.endswith(".meta.json"):
            self._unrelated.append(file.name)

    def _read_history(self, file: Path) -> bool:
        """Reads the file if it is a history of probes, and says whether it was.

        Sandbox runs count only if there is no other run, because they must not add to measured figures.
        """
        # SQLite is slow to import, and a folder of logs does not need it.
        from workbench.files.history import History, is_history

        if not is_history(file):
            return False
        runs = list(History(file).runs())
        chosen = [run for run in runs if not run.simulated] or runs
        self.calls.log_format = "Probe history"
        for run in chosen:
            for call in run.calls():
                self.calls.add(self.calls.interner.call(call), CallContext(simulated=run.simulated))
        self._formats.append("Probe history")
        if left_out := len(runs) - len(chosen):
            self._notes.append(f"Left out: {plural(left_out, 'run')} in the sandbox.")
        return True
