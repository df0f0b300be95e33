"""Keeps every probe run in a SQLite file that only its owner can read.

Several windows may share the file. A body that repeats is stored once.
"""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, fields, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.cause import Cause
from workbench.core.errors import WorkbenchError
from workbench.core.home import data_folder
from workbench.core.request import Request
from workbench.core.run import ProbeOptions, ProbeStep, Run, StepResult
from workbench.core.tree import JsonObject
from workbench.core.usage import Usage
from workbench.dialects.registry import dialect_named
from workbench.dialects.secrets import public_request, without_credentials
from workbench.dialects.server_tools import tool_uses
from workbench.dialects.usage import read_usage
from workbench.files.json_text import compact_json
from workbench.files.requests import public_url

SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"PrWb")
_SQLITE_HEADER = b"SQLite format 3\0"
_WAIT_FOR_OTHERS = 15
_OWNER_ONLY = 0o600
_LARGEST_ID = 2**63 - 1
_TABLES = (
    """CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, title TEXT NOT NULL, label TEXT NOT NULL,
        plan TEXT NOT NULL, endpoint TEXT NOT NULL, host TEXT NOT NULL, simulated INTEGER NOT NULL,
        options TEXT NOT NULL, changes TEXT NOT NULL, stopped TEXT, other_cost REAL, hit_rate REAL, cost REAL)""",
    """CREATE TABLE steps (
        run INTEGER NOT NULL, position INTEGER NOT NULL, label TEXT NOT NULL, request TEXT NOT NULL,
        body TEXT NOT NULL, against INTEGER, wait REAL NOT NULL, prewarm INTEGER NOT NULL, lane TEXT NOT NULL,
        PRIMARY KEY (run, position))""",
    """CREATE TABLE results (
        run INTEGER NOT NULL, position INTEGER NOT NULL, time TEXT NOT NULL, request TEXT NOT NULL,
        body TEXT NOT NULL, sent TEXT NOT NULL, observed TEXT, predicted TEXT NOT NULL, expires TEXT, cause TEXT,
        details TEXT NOT NULL, PRIMARY KEY (run, position))""",
    "CREATE TABLE bodies (digest TEXT PRIMARY KEY, deflated BLOB NOT NULL)",
)
_REQUEST_FIELDS = ("url", "headers", "provider", "model", "cached_content")
# These fields of a result have columns of their own. The others are stored together, as JSON in `details`.
_RESULT_COLUMNS = ("time", "request", "sent", "observed", "predicted", "expires", "cause")
_DETAILS = tuple(field.name for field in fields(StepResult) if field.name not in _RESULT_COLUMNS)


class RunSummary(NamedTuple):
    id: int
    time: datetime
    title: str
    label: str
    plan: str
    endpoint: str
    host: str
    simulated: bool
    stopped: str
    hit_rate: float | None
    cost: float | None


def history_path() -> Path:
    return data_folder() / "history.sqlite"


def is_history(file: Path) -> bool:
    """Says whether a file is a SQLite database. Any but ours is refused on opening."""
    if not file.is_file():
        return False
    # Closing a file drops this process's locks on it, and a probe may be writing to this one.
    with suppress(OSError):
        if file.samefile(history_path()):
            return True
    with file.open("rb") as stream:
        return stream.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


class History:
    """A history holds no connection between calls, so any thread may use it."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or history_path()
        self._known_sound = False

    def save(self, run: Run) -> Run:
        """Adds the run, or brings it up to date, and returns it with its id."""
        with self._writing() as database:
            return replace(run, id=_write_run(database, run))

    def summaries(self) -> list[RunSummary]:
        """Lists the runs, newest first."""
        with self._reading() as database:
            return [_summary(row) for row in database.execute("SELECT * FROM runs ORDER BY id DESC")]

    def load(self, run_id: int) -> Run:
        with self._reading() as database:
            _check_has(database, run_id)
            return _read_run(database, run_id)

    def runs(self) -> Iterator[Run]:
        """Loads the runs one at a time, oldest first."""
        for summary in reversed(self.summaries()):
            yield self.load(summary.id)

    def set_label(self, run_id: int, label: str) -> None:
        with self._writing() as database:
            _check_has(database, run_id)
            database.execute("UPDATE runs SET label = ? WHERE id = ?", (_text(label), run_id))

    def delete(self, *run_ids: int) -> None:
        """Deletes all these runs or none.

        Their prompts are overwritten in the file, unless another run holds them too.
        """
        with self._writing() as database:
            for run_id in run_ids:
                _check_has(database, run_id)
            for table, column in (("runs", "id"), ("steps", "run"), ("results", "run")):
                database.executemany(f"DELETE FROM {table} WHERE {column} = ?", [(run_id,) for run_id in run_ids])
            database.execute(
                """DELETE FROM bodies WHERE digest NOT IN
                (SELECT body FROM steps UNION SELECT body FROM results UNION SELECT sent FROM results)"""
            )

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        """A history that does not exist yet reads as an empty one, and is not created."""
        with self._errors():
            if self.path.exists():
                with self._connect() as database:
                    database.execute("BEGIN")
                    if self._has_schema(database):
                        yield database
                        return
            with closing(sqlite3.connect(":memory:")) as empty:
                _create_tables(empty)
                yield empty

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._errors():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # Closing any descriptor of a database drops this process's locks on it, so only a new file is opened.
            if not self.path.exists():
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, _OWNER_ONLY))
            with self._connect() as database:
                database.execute("PRAGMA secure_delete = ON")
                database.execute("BEGIN IMMEDIATE")
                self._make_ready(database)
                yield database
                database.execute("COMMIT")

    def _connect(self) -> "closing[sqlite3.Connection]":
        database = sqlite3.connect(self.path, timeout=_WAIT_FOR_OTHERS, isolation_level=None)
        database.row_factory = sqlite3.Row
        return closing(database)

    def _make_ready(self, database: sqlite3.Connection) -> None:
        if not self._has_schema(database):
            _create_tables(database)
            database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
        elif not self._known_sound and database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise self._damaged("its pages do not fit together")
        self._known_sound = True
        if self.path.stat().st_mode & 0o077:
            self.path.chmod(_OWNER_ONLY)

    def _has_schema(self, database: sqlite3.Connection) -> bool:
        """Returns False for an empty file, and raises for one that is not a history that this version can read."""
        application, version = (
            database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
        )
        if application != _APPLICATION_ID:
            if self.path.stat().st_size:
                raise WorkbenchError(f"{self.path}: this is not a probe history, and was left as it is")
            return False
        if version > SCHEMA_VERSION:
            raise WorkbenchError(
                f"{self.path}: this history is from a newer version (schema {version}), and was left as it is: "
                "upgrade Prompt Workbench"
            )
        return True

    def _damaged(self, cause: object) -> WorkbenchError:
        return WorkbenchError(
            f"{self.path}: the history is damaged ({cause}), and was left as it is. Move it away to start a new one"
        )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WorkbenchError(f"{self.path}: {error.strerror}") from error
        except sqlite3.OperationalError as error:
            raise WorkbenchError(f"{self.path}: {error}") from error
        except (sqlite3.DatabaseError, zlib.error, ValueError, LookupError, TypeError) as error:
            raise self._damaged(error) from error


def _create_tables(database: sqlite3.Connection) -> None:
    for table in _TABLES:
        database.execute(table)


def _has_run(database: sqlite3.Connection, run_id: int) -> bool:
    return database.execute("SELECT 1 FROM runs WHERE id = ?", (run_id,)).fetchone() is not None


def _check_has(database: sqlite3.Connection, run_id: int) -> None:
    if not (0 < run_id <= _LARGEST_ID and _has_run(database, run_id)):
        raise WorkbenchError(f"the history has no run {run_id}")


def _write_run(database: sqlite3.Connection, run: Run) -> int:
    # Another window may have deleted the run while it was still being sent.
    run_id = run.id if run.id is not None and _has_run(database, run.id) else _add_run(database, run)
    (saved,) = database.execute("SELECT count(*) FROM results WHERE run = ?", (run_id,)).fetchone()
    # The last row may be of a call that was still waiting for its reply.
    settled = max(0, saved - 1)
    database.execute("DELETE FROM results WHERE run = ? AND position >= ?", (run_id, settled))
    for position, result in enumerate(run.results[settled:], settled):
        _add_result(database, run_id, position, result)
    totals = run.totals
    database.execute(
        "UPDATE runs SET stopped = ?, other_cost = ?, hit_rate = ?, cost = ? WHERE id = ?",
        (_text(run.stopped), run.other_cost, totals.hit_rate, totals.cost, run_id),
    )
    return run_id


def _read_run(database: sqlite3.Connection, run_id: int) -> Run:
    row = database.execute("SELECT * FROM runs WHERE id = ?", (run_id,)).fetchone()
    steps = database.execute("SELECT * FROM steps WHERE run = ? ORDER BY position", (run_id,)).fetchall()
    results = database.execute("SELECT * FROM results WHERE run = ? ORDER BY position", (run_id,)).fetchall()
    return Run(
        **{key: value for key, value in _summary(row)._asdict().items() if key not in ("hit_rate", "cost")},
        steps=tuple(_step(database, each) for each in steps),
        options=ProbeOptions(**json.loads(row["options"])),
        changes=tuple(json.loads(row["changes"])),
        results=tuple(_result(database, each) for each in results),
        other_cost=row["other_cost"],
    )


def _add_run(database: sqlite3.Connection, run: Run) -> int:
    run_id = _insert(
        database,
        "runs",
        time=run.time.isoformat(),
        **{key: _text(getattr(run, key)) for key in ("title", "label", "plan", "endpoint", "host")},
        simulated=run.simulated,
        options=json.dumps(asdict(run.options)),
        changes=json.dumps(run.changes),
    )
    for position, step in enumerate(run.steps):
        _insert(
            database,
            "steps",
            run=run_id,
            position=position,
            label=_text(step.label),
            **_request_columns(database, step.request),
            **{key: getattr(step, key) for key in ("against", "wait", "prewarm", "lane")},
        )
    return run_id


def _add_result(database: sqlite3.Connection, run_id: int, position: int, result: StepResult) -> None:
    _insert(
        database,
        "results",
        run=run_id,
        position=position,
        time=result.time.isoformat(),
        **_request_columns(database, result.request),
        sent=_store(database, public_bytes(result)),
        observed=result.observed and _usage_json(result.observed),
        predicted=_usage_json(result.predicted),
        expires=result.expires and result.expires.isoformat(),
        cause=result.cause and result.cause.value,
        details=json.dumps({key: getattr(result, key) for key in _DETAILS}),
    )


def _usage_json(usage: Usage) -> str:
    """The sub-calls and the bill are not stored, because the native usage has them."""
    stored = {key: value for key, value in asdict(usage).items() if key not in ("sub_calls", "bill", "prompt_size")}
    return json.dumps({key: value for key, value in stored.items() if value or key != "tool_uses"})


def _observed(stored: JsonObject) -> Usage:
    """A row with no `tool_uses` can still have them in its native usage."""
    usage = Usage(**{"tool_uses": tool_uses({"usage": stored.get("raw")}), **stored})
    if (native := read_usage({"usage": usage.raw, "service_tier": usage.tier})) is None:
        return usage
    return replace(native, tool_uses=usage.tool_uses) if native.sub_calls else replace(usage, bill=native.bill)


def public_bytes(result: StepResult) -> bytes:
    """Returns what was sent, without the secrets in its body."""
    if without_credentials(result.request.body) == result.request.body:
        return result.sent
    return compact_json(without_credentials(json.loads(result.sent)))


def _summary(row: sqlite3.Row) -> RunSummary:
    values = {key: row[key] for key in RunSummary._fields}
    return RunSummary(**values)._replace(time=datetime.fromisoformat(row["time"]), simulated=bool(row["simulated"]))


def _step(database: sqlite3.Connection, row: sqlite3.Row) -> ProbeStep:
    request = _request(database, row)
    return ProbeStep(row["label"], request, row["against"], row["wait"], bool(row["prewarm"]), row["lane"])


def _result(database: sqlite3.Connection, row: sqlite3.Row) -> StepResult:
    return StepResult(
        _request(database, row),
        _fetch(database, row["sent"]),
        datetime.fromisoformat(row["time"]),
        Usage(**json.loads(row["predicted"])),
        row["observed"] and _observed(json.loads(row["observed"])),
        expires=row["expires"] and datetime.fromisoformat(row["expires"]),
        cause=row["cause"] and Cause(row["cause"]),
        **json.loads(row["details"]),
    )


def _request_columns(database: sqlite3.Connection, request: Request) -> dict[str, str]:
    request = replace(public_request(request), url=request.url and public_url(request.url))
    described = {"dialect": request.dialect, **{key: getattr(request, key) for key in _REQUEST_FIELDS}}
    return {"request": json.dumps(described), "body": _store(database, compact_json(request.body))}


def _request(database: sqlite3.Connection, row: sqlite3.Row) -> Request:
    described = json.loads(row["request"])
    return Request(dialect_named(described.pop("dialect")), json.loads(_fetch(database, row["body"])), **described)


def _store(database: sqlite3.Connection, data: bytes) -> str:
    digest = hashlib.sha256(data).hexdigest()
    if not database.execute("SELECT 1 FROM bodies WHERE digest = ?", (digest,)).fetchone():
        _insert(database, "bodies", digest=digest, deflated=zlib.compress(data, 1))
    return digest


def _fetch(database: sqlite3.Connection, digest: str) -> bytes:
    return zlib.decompress(database.execute("SELECT deflated FROM bodies WHERE digest = ?", (digest,)).fetchone()[0])


def _insert(database: sqlite3.Connection, table: str, **values: Any) -> int:
    statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return database.execute(statement, tuple(values.values())).lastrowid or 0


def _text(text: str) -> str:
    """Escapes lone surrogates, which a file's name may hold and SQLite refuses."""
    return text.encode("utf-8", "backslashreplace").decode()
