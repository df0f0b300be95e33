"""What the reader of each log format provides."""

from abc import ABC, abstractmethod
from typing import ClassVar

from workbench.core.tree import JsonObject
from workbench.files.logs.ledger import Ledger


class Reader(ABC):
    """One instance reads all the files of a log, as a call may be spread over several."""

    label: ClassVar[str]
    limits: ClassVar[str] = ""
    """What this format cannot tell, as a sentence."""
    has_other_records: ClassVar[bool] = False
    """Whether its files also hold kinds of record that are of no use here, and no fault."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    @abstractmethod
    def claims(self, record: JsonObject) -> bool: ...

    @abstractmethod
    def read(self, record: JsonObject) -> None: ...
