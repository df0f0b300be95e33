"""A layout is the document that people edit: a native request, with annotations keyed by stable block ids."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from workbench.core.block import Outline
from workbench.core.call import Call
from workbench.core.request import Request

FEW_CALLS = 10
"""Fewer calls than this show that something changes, but hardly how often."""


class Rate(StrEnum):
    """A rate says how often something changes. The most frequent comes first."""

    CALL = "call"
    CONVERSATION = "conversation"
    USER = "user"
    TENANT = "tenant"
    DAY = "day"
    NEVER = "never"

    @property
    def label(self) -> str:
        return "never" if self is Rate.NEVER else f"every {self.value}"

    def is_faster_than(self, other: "Rate") -> bool:
        return _RATES.index(self) < _RATES.index(other)


_RATES = tuple(Rate)


def fastest(rates: Iterable[Rate]) -> Rate:
    return min(rates, key=_RATES.index, default=Rate.NEVER)


class Evidence(StrEnum):
    """How a variable is known. The most trusted comes first."""

    CALLS = "calls"
    LAYOUT = "layout"
    TEMPLATE = "template"
    GUESS = "guess"


class Generator(StrEnum):
    CLOCK = "clock"
    DATE = "date"
    UUID = "uuid"


class Retention(StrEnum):
    NONE = "none"
    SHORT = "short"
    LONG = "long"


@dataclass(frozen=True)
class Variable:
    name: str
    rate: Rate = Rate.CALL
    values: Mapping[str, str] = field(default_factory=dict)
    """The keys are the names of samples."""
    generator: Generator | None = None
    """The generator makes the value for samples that have none."""
    evidence: Evidence = Evidence.LAYOUT
    values_seen: int | None = None
    """The calls that it was learned from had this many different values."""

    @property
    def placeholder(self) -> str:
        return f"{{{{{self.name}}}}}"


class Span(NamedTuple):
    """A span is where a placeholder stands in a block's text, in code points. Any other `{{x}}` is literal."""

    start: int
    end: int
    variable: str


@dataclass(frozen=True)
class Note:
    """A note holds what the user has said about one block."""

    name: str = ""
    spans: tuple[Span, ...] = ()
    """The spans are in order and never overlap."""
    changes: Rate | None = None
    """The whole block changes this often. `Rate.NEVER` also silences detected clocks and ids."""
    pinned: bool = False
    """The optimiser leaves a pinned block alone."""
    file: str | None = None
    """The text follows this file, given relative to the layout's folder."""


NO_NOTE = Note()


class LoggedCall(NamedTuple):
    """One of the calls that a layout was learned from."""

    position: int
    """Its place in the log, from 0."""
    call: Call
    seconds: float
    conversation: int
    values: Mapping[str, str]
    """The text of each variable in this call, by name."""
    turns: range
    """The messages of its request that are its own conversation, and no part of the template."""


class LoggedMiss(NamedTuple):
    """A typical pair of calls stands for all those in a log that missed for one cause."""

    earlier: LoggedCall
    later: LoggedCall
    lost_tokens: int
    calls: int
    lost_in_all: int


@dataclass(frozen=True)
class Schedule:
    """Calls, or bursts of them, that come by the clock."""

    every: float
    """Seconds from the start of one burst to the start of the next."""
    burst: int = 1
    spacing: float = 10
    """Seconds between the calls of a burst."""
    repeats: int = 72


@dataclass(frozen=True, eq=False)
class Workload:
    """The calls that a layout gets: a described day, or figures measured from a log, with that log's calls."""

    calls_per_day: float = 1000
    users: int = 100
    turns: float = 1
    """A conversation has this many calls on average."""
    reply_tokens: int = 0
    schedule: Schedule | None = None
    """Without one, conversations start at random."""
    log: str = ""
    """The name of the log that it was measured from."""
    log_seconds: float | None = None
    """The log covers this long. The calls a day of a log shorter than a day are an extrapolation."""
    calls: tuple[LoggedCall, ...] = ()
    """They stand in the order of time. A layout file keeps only the figures."""
    conversation: frozenset[int] = frozenset()
    """The blocks with these ids are one call's own turns, and stand for those of every other call."""
    misses: tuple[LoggedMiss, ...] = ()
    learned: "Layout | None" = None
    """The layout as it was learned, which shows what has been edited since."""

    @property
    def is_one_sitting(self) -> bool:
        """Says whether its calls are only a few turns of one conversation, or repeats, which show no second user."""
        if not 0 < len(self.calls) < FEW_CALLS:
            return False
        first = self.calls[0]
        return all(each.conversation == first.conversation or _body(each) == _body(first) for each in self.calls)


def _body(logged: LoggedCall) -> object:
    return logged.call.request and logged.call.request.body


@dataclass(frozen=True, eq=False)
class Layout:
    outline: Outline
    ids: tuple[int, ...]
    """Each block has an id, in cache order. An id follows its block through every edit."""
    notes: Mapping[int, Note] = field(default_factory=dict)
    """The keys are block ids. Most blocks have no note."""
    variables: tuple[Variable, ...] = ()
    samples: tuple[str, ...] = ("A", "B")
    dismissed: frozenset[str] = frozenset()
    """The user has dismissed the findings and assumptions with these keys."""
    grows: bool | None = None
    """The next call appends a turn if True, and replaces the last if False. With None, the request's shape decides."""
    retention: Retention | None = None
    """New breakpoints get this retention in place of the app's and the model's default."""
    source: bytes | None = None
    """The imported bytes are kept until the body is edited."""
    workload: Workload | None = None
    tool_order: Rate = Rate.NEVER
    """The program shuffles its tools this often."""
    keeps_roles: bool = False
    """No fix may move text to another role or message, as when each message is a template of its own."""

    @classmethod
    def of(cls, outline: Outline, source: bytes | None = None) -> "Layout":
        return cls(outline, tuple(range(1, len(outline.blocks) + 1)), source=source)

    @property
    def request(self) -> Request:
        """Returns the request with placeholders where variables stand. Render it before judging or sending it."""
        return self.outline.request

    @property
    def is_learned(self) -> bool:
        """Says whether calls showed what changes in it, in which case nothing is guessed from its wording."""
        return bool(self.workload and len(self.workload.calls) != 1 and (self.workload.calls or self.workload.log))

    @property
    def own_turns(self) -> frozenset[int]:
        """Returns the ids of the blocks that are one logged call's own turns, and so are no template text."""
        return self.workload.conversation if self.workload else frozenset()

    def note(self, index: int) -> Note:
        return self.notes.get(self.ids[index], NO_NOTE)

    def with_note(self, index: int, note: Note) -> "Layout":
        notes = {**self.notes, self.ids[index]: note}
        return replace(self, notes={key: value for key, value in notes.items() if value != NO_NOTE})

    def variable(self, name: str) -> Variable | None:
        return next((variable for variable in self.variables if variable.name == name), None)
