"""A call is one request and its reply, as a log, a capture or a probe recorded them."""

from datetime import datetime
from enum import StrEnum

from workbench.core.frozen import frozen
from workbench.core.request import Request
from workbench.core.usage import Usage


class Interruption(StrEnum):
    """An interruption is the reason why a reply did not reach its end."""

    DROPPED = "dropped"
    """The connection ended first."""
    FAILED = "failed"
    """The provider sent an error in the middle of it."""
    ABANDONED = "abandoned"
    """The program stopped reading."""


@frozen
class Call:
    request: Request | None = None
    observed: Usage | None = None
    time: datetime | None = None
    """The start of the request has a time zone. Calls with no time follow each other at once."""
    status: int | None = None
    scope: str = ""
    """Calls in different scopes never share a cache."""
    model: str | None = None
    """The reply or the log names this model."""
    provider: str | None = None
    response_id: str | None = None
    first_token: float | None = None
    """The first token took this many seconds."""
    incomplete: Interruption | None = None
    """A reply that began had read and written the cache, so such a call has not `failed` unless its status says so."""
    account: str = ""
    """This is a salted digest of the organisation that answered or, failing that, of the key. It is never the key."""
    upstream: str = ""
    """A router, such as OpenRouter, says that this provider served the call."""
    miss_reason: str = ""
    """The provider gave this reason for a cache miss, in its own word, such as `tools_changed`."""

    @property
    def failed(self) -> bool:
        return self.status is not None and not 200 <= self.status < 300

    @property
    def cost_unknown(self) -> bool:
        """Says whether the reply broke off before its final counts, so that the usage is only a lower bound."""
        return bool(self.incomplete) and (self.observed is None or self.observed.output is None)
