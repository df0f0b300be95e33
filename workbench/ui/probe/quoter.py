"""Keeps the quote and the key for what is chosen. Both are worked out off the UI thread, and nothing is sent."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.usage import Usage
from workbench.probe.credentials import Credentials, find_credentials
from workbench.probe.quote import Quote
from workbench.ui.tasks import Runner


class Offer(NamedTuple):
    quote: Quote
    predicted: Sequence[Usage]

    @classmethod
    def of(cls, quote: Quote) -> "Offer":
        return cls(quote, quote.predicted())


class Quoter(QObject):
    offered = Signal(object)
    refused = Signal(str)
    changed = Signal()
    """The offer or the key has come or gone."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.offer: Offer | None = None
        self.credentials: Credentials | WorkbenchError | None = None
        """None while they are being looked for."""
        self._quoting, self._finding = Runner(self), Runner(self)

    @property
    def busy(self) -> bool:
        return self._quoting.busy or self._finding.busy

    @property
    def can_send(self) -> bool:
        return bool(self.offer and not self.offer.quote.over_cap and isinstance(self.credentials, Credentials))

    def request(self, make: Callable[[], Quote]) -> None:
        self.offer = None
        self._quoting.start(lambda _: Offer.of(make()), self._take_offer, lambda error: self.refused.emit(str(error)))
        self.changed.emit()

    def withdraw(self) -> None:
        self.offer = None
        self._quoting.cancel()
        self.changed.emit()

    def find_key(self, endpoint: Endpoint) -> None:
        self._finding.start(lambda _: find_credentials(endpoint), self._take_key, self._take_key)
        self._take_key(None)

    def shut_down(self) -> None:
        self._quoting.finish()
        self._finding.finish()

    def _take_offer(self, offer: Offer) -> None:
        self.offer = offer
        self.offered.emit(offer)
        self.changed.emit()

    def _take_key(self, found: Credentials | WorkbenchError | None) -> None:
        self.credentials = found
        self.changed.emit()
