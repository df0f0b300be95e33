"""One call as a log, a capture or a probe recorded it."""

from dataclasses import dataclass
from datetime import datetime

from workbench.core.request import Request
from workbench.core.usage import Usage


@dataclass(frozen=True, slots=True)
class Call:
    request: Request | None = None
    observed: Usage | None = None
    time: datetime | None = None
    """When the request started, with its time zone. Calls with none follow each other at once."""
    status: int | None = None
    scope: str = ""
    """Calls in different scopes never share a cache."""
    model: str | None = None
    """As the reply or the log names it."""
    provider: str | None = None
    response_id: str | None = None
    first_token: float | None = None
    """Seconds."""

    @property
    def failed(self) -> bool:
        return self.status is not None and not 200 <= self.status < 300
