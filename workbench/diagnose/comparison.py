"""Answers "can B read what A cached?" with a verdict and its diagnosis."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import islice

from workbench.cache.outcome import Outcome
from workbench.cache.prompt import CacheDoubt, Prompt, Rejection
from workbench.cache.simulator import send_pair
from workbench.core.cause import Cause
from workbench.core.remark import Remark
from workbench.core.rules import UNKNOWN_HOST, Binding
from workbench.core.usage import Usage
from workbench.diagnose.alignment import Change, Edit
from workbench.diagnose.blame import blame
from workbench.diagnose.breaks import changed_settings, find_beyond_cache, find_breaks
from workbench.diagnose.diagnosis import Caveat, Diagnosis, Reason
from workbench.diagnose.harmless import Harmless, find_harmless
from workbench.diagnose.pair import Pair


class Verdict(StrEnum):
    REJECTED = "rejected"
    UNCACHED = "uncached"
    REUSES = "reuses"
    BREAKS = "breaks"


@dataclass(frozen=True, eq=False)
class Comparison:
    """Everything but the verdict and its diagnosis is worked out when first asked for."""

    pair: Pair
    verdict: Verdict
    diagnosis: Diagnosis | None
    """What the verdict blames. It is None for `reuses`."""

    @classmethod
    def of(cls, first: Outcome, second: Outcome) -> "Comparison":
        pair = Pair(first, second)
        if found := _refusal(pair):
            return cls(pair, Verdict.REJECTED, found)
        if found := _nothing_cached(pair):
            return cls(pair, Verdict.UNCACHED, found)
        found = next(find_breaks(pair), None)
        return cls(pair, Verdict.BREAKS if found else Verdict.REUSES, found)

    @property
    def cause(self) -> Cause | None:
        return self.diagnosis.cause if self.diagnosis else None

    @property
    def predicted(self) -> Usage:
        """Returns B's usage after A."""
        usage = self.pair.second.usage
        return Usage(usage.input, 0, 0, write_long=0) if self.verdict is Verdict.REJECTED else usage

    @cached_property
    def breaks(self) -> tuple[Diagnosis, ...]:
        """They stand in cache order, and each would still break once those before it are fixed."""
        if self.verdict is not Verdict.BREAKS:
            return ()
        # Two dialects spell every tool and call differently, which is no list of faults to work through.
        return tuple(islice(find_breaks(self.pair), None if self.pair.one_dialect else 1))

    def beyond_cache(self) -> Iterator[Diagnosis]:
        """Yields what keeps B from reading shared text that A did not cache."""
        return iter(()) if self.verdict is Verdict.REJECTED else find_beyond_cache(self.pair)

    @cached_property
    def harmless(self) -> tuple[Harmless, ...]:
        is_complete = self.verdict is Verdict.REUSES or (self.verdict is Verdict.BREAKS and self.pair.one_dialect)
        return tuple(find_harmless(self.pair, self.breaks)) if is_complete else ()

    @property
    def certain(self) -> bool:
        return not self._doubts

    @cached_property
    def caveats(self) -> tuple[Remark, ...]:
        """These start with the doubts that make the verdict uncertain."""
        return tuple(dict.fromkeys([*self._doubts, *self._lesser_caveats()]))

    @cached_property
    def _doubts(self) -> tuple[Remark, ...]:
        pair = self.pair
        if self.verdict is Verdict.REJECTED:
            return tuple(each for each in pair.b.assumptions if each.kind is CacheDoubt.UNKNOWN_HOST)
        doubts = [] if self.cause is Cause.NO_BREAKPOINT else list(pair.first.doubts)
        if self.verdict is not Verdict.UNCACHED and pair.second.doubts:
            doubts = list(pair.second.doubts)
        # Where a chat template prints a setting, only that template decides whether the change breaks anything.
        if self.diagnosis and self.diagnosis.setting and pair.b.rules.template_rewrites:
            doubts += self._disputed_settings()
        if self.verdict is Verdict.REUSES:
            doubts += self._disputed_settings()
            if not pair.one_dialect:
                doubts.append(Remark(Caveat.SHARED_BY_DIALECTS))
        return tuple(dict.fromkeys([*doubts, *pair.a.unknown_state, *pair.b.unknown_state, *pair.b.assumptions]))

    def _disputed_settings(self) -> list[Remark]:
        unsure = [each.name for each in changed_settings(self.pair) if each.name in self.pair.b.rules.unsure_settings]
        return [Remark(Caveat.DISPUTED_SETTING, name=name) for name in unsure]

    def _lesser_caveats(self) -> Iterator[Remark]:
        a, b = self.pair.a, self.pair.b
        if not self.pair.one_dialect:
            yield Remark(Caveat.TWO_DIALECTS, a=a.request.dialect.label, b=b.request.dialect.label)
        if self.verdict is Verdict.BREAKS:
            yield from self._disputed_settings()
        if self.verdict in (Verdict.BREAKS, Verdict.REUSES):
            yield from (Remark(CacheDoubt.UNDOCUMENTED_SETTING, name=name) for name in self.pair.unknown_changes)
        if b.rules.best_effort and self.predicted.read:
            yield Remark(Caveat.BEST_EFFORT)
        if not b.rules.known_model and b.rules.provider != UNKNOWN_HOST:
            yield Remark(Caveat.UNKNOWN_MODEL, model=b.rules.model, family=b.rules.family)
        if b.rules.bound_thinking is Binding.NEW_ACCOUNTS and _edit_ahead_of_bound_thinking(self.pair):
            yield Remark(Caveat.BOUND_THINKING)


def compare(a: Prompt, b: Prompt) -> Comparison:
    """Sends B straight after A, on a cold cache."""
    return Comparison.of(*send_pair(a, b))


def rejected(rejection: Rejection) -> Diagnosis:
    return Diagnosis(rejection.cause, rejection.reason, rejection.path, index=rejection.index)


def not_stored(prompt: Prompt, subject: str) -> Diagnosis:
    """Diagnoses a request that asks for no caching. `subject` says which it is: `a`, `b`, `both` or `only`."""
    why, path = prompt.policy.why_not_stored(prompt)
    reason = Remark(Reason.NOT_STORED, subject=subject, why=why)
    return Diagnosis(Cause.NO_BREAKPOINT, reason, None if subject == "a" else path)


def too_short(size: int, minimum: int, model: str) -> Diagnosis:
    return Diagnosis(Cause.BELOW_MINIMUM, Remark(Reason.TOO_SHORT, size=size, minimum=minimum, model=model))


def _refusal(pair: Pair) -> Diagnosis | None:
    b = pair.b
    if b.rejections:
        return rejected(b.rejections[0])
    if b.rules.bound_thinking is Binding.EVERYONE and (change := _edit_ahead_of_bound_thinking(pair)):
        found = blame(pair.a, b, [change])
        return replace(found, cause=Cause.SETTING, reason=Remark(Reason.AHEAD_OF_BOUND_THINKING, change=found.reason))
    return None


def _edit_ahead_of_bound_thinking(pair: Pair) -> Change | None:
    """Only a thinking block that A held too, or that answers A, is known to have been made under A's prefix."""
    a, b = pair.a, pair.b
    if b.bound_until is None or a.settings["model"].value != b.settings["model"].value:
        return None
    changes, partners = pair.alignment
    bound = [partners[a.bound_until]] if a.bound_until in partners and a.bound_until is not None else []
    thinking = b.outline.blocks[b.bound_until].kind
    if changes and changes[-1].edit is Edit.APPENDED and b.outline.blocks[changes[-1].b_at].kind is thinking:
        bound.append(changes[-1].b_at)
    edits = (change for change in changes if change.edit is not Edit.APPENDED)
    return next((change for change in edits if bound and change.b_at <= bound[-1]), None)


def _nothing_cached(pair: Pair) -> Diagnosis | None:
    a, b = pair.a, pair.b
    if not b.stores and not pair.second.usage.read:
        found = not_stored(b, "b" if a.stores else "both")
    elif pair.first.stored or pair.cached_on_server:
        return None
    elif a.rejections:
        return Diagnosis(Cause.NO_BREAKPOINT, Remark(Reason.EARLIER_REFUSED, why=a.rejections[0].reason))
    elif not a.stores:
        found = not_stored(a, "a")
    else:
        found = too_short(a.marked_size or a.tokens, max(a.rules.minimum, a.rules.step), a.rules.model)
    one_cache = a.settings["model"].value == b.settings["model"].value
    return pair.with_loss(found, 0, pair.shared if one_cache else 0)
