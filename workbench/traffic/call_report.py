"""What a replay says of one call."""

from collections.abc import Hashable

import msgspec

from workbench.cache.prices import Cost
from workbench.core.call import Call
from workbench.core.cause import Cause
from workbench.core.remark import Remark
from workbench.core.rules import Rules
from workbench.core.usage import Usage
from workbench.diagnose import Diagnosis
from workbench.traffic.context import CallContext, Purpose


class CallReport(msgspec.Struct, frozen=True):
    """This and `CallContext` are msgspec structs, because a dataclass takes twenty times as long to make or to copy."""

    index: int
    """Counts from 0, in the log's order. People count from 1."""
    call: Call
    context: CallContext
    seconds: float
    """The simulator took the call to start at this time."""
    rules: Rules
    billed_by: Rules
    """The rules of the model that answered, which a router or a retired alias does not name."""
    predicted: Usage | None = None
    cost: Cost | None = None
    """The price of `usage`, without any fee whose price is unknown."""
    unknown_fee: bool = False
    diagnosis: Diagnosis | None = None
    earlier: int | None = None
    """The index of the call that this one should have reused."""
    conversation: int | None = None
    """Conversations count from 1, in the order of their first calls."""
    expires: float | None = None
    """What the call cached runs out at this time, on the clock of `seconds`."""
    doubts: tuple[Remark, ...] = ()
    unreadable: str = ""
    """The error that reading its request gave."""
    purpose: Purpose = Purpose.MAIN
    session: str = ""
    """The log or the request names the session. It is empty where neither does."""

    @property
    def identity(self) -> Hashable:
        """This stays the same when a log grows and is read again, as `index` does not."""
        return self.call.response_id or (self.context.file, self.context.line, self.call.time)

    @property
    def observed(self) -> Usage | None:
        return self.call.observed

    @property
    def usage(self) -> Usage | None:
        """Returns the observed usage, or else the predicted one. A call that failed has no prediction to stand in."""
        return self.call.observed or (None if self.call.failed else self.predicted)

    @property
    def cost_is_partial(self) -> bool:
        """The call cost more than `cost` says, by an amount that is unknown."""
        return self.unknown_fee or self.call.cost_unknown

    @property
    def measured_cost(self) -> Cost | None:
        """Returns the whole cost of the observed usage, where that is known."""
        return self.cost if self.observed and not self.cost_is_partial else None

    @property
    def cause(self) -> Cause | None:
        return self.diagnosis.cause if self.diagnosis else None

    @property
    def lost_tokens(self) -> int:
        return (self.diagnosis and self.diagnosis.lost_tokens) or 0

    @property
    def lost_cost(self) -> float | None:
        return self.diagnosis.lost_cost if self.diagnosis else 0

    @property
    def model(self) -> str:
        request = self.call.request
        return self.rules.model if (request and request.model_id) or self.call.model else ""

    @property
    def provider(self) -> str:
        """It is empty where nothing points to a provider."""
        return self.rules.provider if self.call.request or self.call.provider or self.rules.known_model else ""
