"""What a log knows about a call besides its request and usage."""

from enum import StrEnum, auto
from typing import NamedTuple

import msgspec

from workbench.core.call import Call
from workbench.core.cause import Cause


class Purpose(StrEnum):
    """What an agent made a call for."""

    MAIN = auto()
    SUBAGENT = auto()
    COMPACTION = auto()
    TITLE = auto()
    ROUTER = auto()
    OTHER = auto()


class PartDigest(NamedTuple):
    """Stands for a part of the prompt in a log that does not hold the part itself."""

    part: str
    """The name of the part, as in `the system prompt`."""
    cause: Cause
    """A change to the part has this cause."""
    values: tuple[str, ...]
    grows: bool = False
    """Values added at the end leave the prefix intact."""


class CallContext(msgspec.Struct, frozen=True):
    file: str = ""
    line: int = 0
    conversation: str = ""
    """The log's own name for it. The calls of one conversation build on each other."""
    digests: tuple[PartDigest, ...] = ()
    """They stand in cache order."""
    rebuilt: bool = False
    """The request was put together from parts, and is not all that the provider saw."""
    batch: bool = False
    """Calls of a batch run in any order, so nothing follows from their place in the file."""
    simulated: bool = False
    """The usage is the sandbox's, not a provider's."""
    covers: int = 1
    """The usage adds up this many calls."""
    session: str = ""
    """This is the log's name for the session, which the main conversation shares with its subagents and side calls."""
    subagent: str = ""
    """This is the kind or the id of the subagent that made the call. It is empty for the main conversation."""
    side_call: str = ""
    """The log says that the call served this purpose beside the conversation, such as `compaction`."""
    compacted: bool = False
    """The log says that the history was compacted or cleared between the conversation's last call and this one."""
    before_translation: bool = False
    """A gateway logged the request as it received it, and may have rearranged it for the provider."""
    log_format: str = ""
    """This is the label of the reader that found the call."""

    @property
    def purpose(self) -> Purpose:
        """Returns the purpose that the log states. A call of which it says nothing is of the main conversation."""
        if self.side_call:
            named = (each for each in (Purpose.COMPACTION, Purpose.TITLE, Purpose.ROUTER) if each in self.side_call)
            return next(named, Purpose.OTHER)
        return Purpose.SUBAGENT if self.subagent else Purpose.MAIN


NO_CONTEXT = CallContext()


class LogEntry(NamedTuple):
    call: Call
    context: CallContext = NO_CONTEXT
