"""A log format has one subclass of `Reader`, which is listed in `formats.py` and reads its fields with `values.py`."""

from abc import ABC, abstractmethod
from typing import ClassVar

from workbench.core.tree import JsonObject
from workbench.files.logs.collector import CallCollector


class Reader(ABC):
    """One instance reads all the files of a log, as a call may be spread over several."""

    label: ClassVar[str]
    limits: ClassVar[str] = ""
    """This sentence says what the format cannot tell."""
    has_other_records: ClassVar[bool] = False
    """This is true if the format also has kinds of record that are of no use here, and are not mistakes."""

    def __init__(self, calls: CallCollector) -> None:
        self.calls = calls
        self._compacted: set[tuple[str, str]] = set()
        self.start()

    def start(self) -> None:  # noqa: B027
        """Sets up whatever the reader must remember from one record to the next."""

    @abstractmethod
    def claims(self, record: JsonObject) -> bool: ...

    @abstractmethod
    def read(self, record: JsonObject) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Adds the calls that could not be settled until every file had been read."""

    def note_compaction(self, conversation: str) -> None:
        self._compacted.add((self.calls.file, conversation))

    def take_compaction(self, conversation: str) -> bool:
        """Says whether this file has noted a compaction of the conversation since the last time that it was asked."""
        if noted := bool(self._compacted) and (self.calls.file, conversation) in self._compacted:
            self._compacted.remove((self.calls.file, conversation))
        return noted
