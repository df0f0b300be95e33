"""Tells an agent's main conversation from its subagents and side calls, where only the requests show which is which.

A side call is known by what it asks for. A subagent is known by its task, which another conversation gave to a tool, or
by being a second program in one session. Nothing is a side call in a log that has no conversation for it to serve.
"""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import structs

from workbench.core.block import Block, FieldKind, Kind, Outline, Section
from workbench.core.cause import Cause
from workbench.core.remark import Remark
from workbench.diagnose import Blame, Diagnosis
from workbench.diagnose.circumstances import after_compaction
from workbench.diagnose.miss import NOISE_TOKENS, MissReason
from workbench.inference.families import Family
from workbench.traffic.call_report import CallReport
from workbench.traffic.context import Purpose
from workbench.traffic.predecessors import Outlines, Predecessor, SeenCall

# An instruction says what it is for within this many characters.
_OPENING = 600
# A person who asks a chat for a summary uses fewer characters than an agent's own instruction has.
_LEAST_INSTRUCTION = 200
_ASKS_FOR = {
    Purpose.TITLE: (
        r"\btitle\b[^.\n]{0,60}\b(?:conversation|chat|thread|session)\b"
        r"|\b(?:conversation|chat|thread|session)\b[^.\n]{0,40}\btitle\b"
    ),
    Purpose.COMPACTION: (
        r"\b(?:summar(?:y of|i[sz]\w{1,3})|distill\w{0,3})\b[^.\n]{0,40}\b(?:conversation|history|session)\b"
        r"|\bcontext (?:checkpoint )?(?:compaction|summari[sz]ation)"
    ),
    Purpose.ROUTER: r"\brout(?:er|ing)\b|\b(?:choose|select|pick|decide)s?\b[^.\n]{0,30}\b(?:model|agent)\b",
}
_PATTERNS = {purpose: re.compile(pattern, re.IGNORECASE) for purpose, pattern in _ASKS_FOR.items()}
_SUMMARY = re.compile(r"\bsum(?:mar| up)", re.IGNORECASE)
# A subagent that runs in the background starts within this many seconds of its parent's last call.
_LATEST_START = 60
# Claude Code puts this into a subagent's first system block.
_SAYS_SUBAGENT = "cc_is_subagent=true"
# These causes only say that two calls are unlike, as calls for different purposes are meant to be.
_UNLIKE = (
    *(Cause.MODEL, Cause.CACHE_KEY, Cause.SETTING, Cause.TOOL_SET),
    *(Cause.TEXT_EDIT, Cause.HISTORY_EDIT, Cause.BREAKPOINT_ON_CHANGING_BLOCK),
)


class _Head(NamedTuple):
    """What the tools and the system prompt say of the calls that have them."""

    tools: frozenset[str]
    openings: tuple[str, ...]
    """These are the starts of its system texts."""


@dataclass(slots=True)
class _CallWithQuestion:
    seen: SeenCall
    conversation: int
    blocks: int
    question: str
    """This is the text with which it ends, if the user wrote that."""
    pastes_history: bool
    says_subagent: bool
    is_continued: bool = False


class Purposes:
    def __init__(self, outlines: Outlines) -> None:
        self._outlines = outlines
        self._calls: dict[int, _CallWithQuestion] = {}
        self._heads: dict[int, _Head] = {}

    def add(
        self, seen: SeenCall, outline: Outline, before: Predecessor | None, conversation: int, pastes_history: bool
    ) -> None:
        blocks, system = outline.blocks, outline.section(Section.SYSTEM)
        if seen.head not in self._heads:
            tools = frozenset(blocks[index].name for index in outline.section(Section.TOOLS))
            openings = tuple((blocks[index].text or "")[:_OPENING] for index in system)
            self._heads[seen.head] = _Head(tools, openings)
        question = (blocks[-1].text or "") if blocks and blocks[-1].is_question else ""
        # The key of a head leaves out the block that says so, as the provider does.
        says_subagent = any(_SAYS_SUBAGENT in (blocks[at].text or "")[:_OPENING] for at in system[:1])
        self._calls[seen.index] = _CallWithQuestion(
            seen, conversation, len(blocks), question, pastes_history, says_subagent
        )
        last = self._calls.get(before.seen.index) if before and before.continues else None
        if last and last.blocks < len(blocks):
            last.is_continued = True

    def reconsidered(self, reports: Mapping[int, CallReport], families: Mapping[int, Family]) -> Iterator[CallReport]:
        """Yields the reports whose purpose, session or cause the whole log changes. `families` is by head."""
        sides = self._side_calls(reports)
        conversations = defaultdict[int, list[_CallWithQuestion]](list)
        for index, call in self._calls.items():
            if index not in sides:
                conversations[call.conversation].append(call)
        if not any(len(calls) > 1 or self._heads[calls[0].seen.head].tools for calls in conversations.values()):
            return
        parents = self._parents(conversations, reports, families) if len(self._heads) > 1 else {}
        purposes = sides | {call.seen.index: Purpose.SUBAGENT for each in parents for call in conversations[each]}
        # What the log states beats what the requests suggest.
        stated = {index: reports[index].purpose for index in self._calls}
        purposes |= {index: purpose for index, purpose in stated.items() if purpose is not Purpose.MAIN}
        compactions = self._compactions(reports, purposes)
        for index, call in self._calls.items():
            report, purpose = reports[index], purposes.get(index, Purpose.MAIN)
            found = report.diagnosis
            if found and report.earlier is not None and purpose is not Purpose.COMPACTION:
                last = self._calls.get(report.earlier, call)
                since = (last.seen.order <= each < call.seen.order for each in compactions.get(last.conversation, ()))
                if found.cause is Cause.HISTORY_EDIT and (report.context.compacted or any(since)):
                    plain = after_compaction(report.earlier)
                    found = replace(found, reason=plain.reason, near=plain.near, blamed=plain.blamed)
                else:
                    found = _fairly(report, call, found, purpose, purposes.get(report.earlier, Purpose.MAIN))
            if purpose is not report.purpose or found is not report.diagnosis:
                session = report.session or parents.get(call.conversation, "")
                yield structs.replace(report, purpose=purpose, session=session, diagnosis=found)

    def _compactions(self, reports: Mapping[int, CallReport], purposes: Mapping[int, Purpose]) -> dict[int, list[int]]:
        """Returns when each conversation was compacted, by `SeenCall.order`."""
        found = defaultdict[int, list[int]](list)
        for index in (index for index, purpose in purposes.items() if purpose is Purpose.COMPACTION):
            call, earlier = self._calls[index], reports[index].earlier
            source = call if earlier is None else self._calls.get(earlier, call)
            found[source.conversation].append(call.seen.order)
        return found

    def _side_calls(self, reports: Mapping[int, CallReport]) -> dict[int, Purpose]:
        asked = {head: _asked_for(*each.openings) for head, each in self._heads.items() if not each.tools}
        chats = {call.seen.head for call in self._calls.values() if call.is_continued}
        agents = {reports[index].session for index, call in self._calls.items() if call.seen.head not in asked} - {""}
        # A router may be sent the growing history as a chat is, but an agent is then asked the same question.
        suspects = [call for call in self._calls.values() if asked.get(call.seen.head) and call.question]
        questions = {call.question for call in self._calls.values() if suspects and call.seen.head not in asked}
        echoes = {call.seen.head for call in suspects if call.question in questions}
        # A user may just mention a title or a model. A short question is therefore taken for a program's instruction
        # only if every call with that system prompt asks for such a thing.
        loners = [call for call in self._calls.values() if call.seen.head in asked and call.seen.head not in chats]
        asked_in_question = {call.seen.index: _asked_for(*_ends(call.question)) for call in loners if call.seen.opens}
        mixed = {call.seen.head for call in loners if asked_in_question.get(call.seen.index, True) is None}
        sides: dict[int, Purpose] = {}
        for index, call in self._calls.items():
            head, purpose = call.seen.head, None
            if call.pastes_history and _SUMMARY.search(" ".join((*self._heads[head].openings, *_ends(call.question)))):
                purpose = _asked_for(*self._heads[head].openings) or Purpose.COMPACTION
            elif asked.get(head):
                purpose = asked[head] if head not in chats or head in echoes else None
            elif call.is_continued:
                continue
            elif head in asked and head not in chats and call.seen.opens:
                beside_agent = Purpose.OTHER if reports[index].session in agents else None
                is_instruction = head not in mixed or len(call.question) >= _LEAST_INSTRUCTION
                purpose = (asked_in_question[index] if is_instruction else None) or beside_agent
            elif not call.seen.opens and len(call.question) >= _LEAST_INSTRUCTION:
                purpose = Purpose.COMPACTION if _PATTERNS[Purpose.COMPACTION].search(call.question[:_OPENING]) else None
            if purpose:
                sides[index] = purpose
        return sides

    def _parents(
        self,
        conversations: Mapping[int, list[_CallWithQuestion]],
        reports: Mapping[int, CallReport],
        families: Mapping[int, Family],
    ) -> dict[int, str]:
        """Returns the conversations that are subagents, each with the session of its parent."""

        def family(call: _CallWithQuestion) -> Hashable:
            return id(families[call.seen.head]) if call.seen.head in families else call.seen.head

        def program(call: _CallWithQuestion) -> Hashable:
            return family(call), self._heads[call.seen.head].tools

        firsts = {number: calls[0] for number, calls in conversations.items()}
        found: dict[int, str] = {}
        leaders: dict[str, _CallWithQuestion] = {}
        tasks = defaultdict[str, list[_CallWithQuestion]](list)
        for number, first in firsts.items():
            head, session = self._heads[first.seen.head], reports[first.seen.index].session
            if first.says_subagent or (
                session and head.tools and family(leaders.setdefault(session, first)) != family(first)
            ):
                found[number] = session
            elif first.seen.opens and first.question:
                tasks[first.question.strip()].append(first)
        if len(set(map(program, firsts.values()))) < 2:
            return found
        for calls in conversations.values():
            first, last = calls[0], max(calls, key=lambda call: call.blocks)
            blocks = self._outlines.of(last.seen.request).blocks if self._heads[last.seen.head].tools else ()
            for argument in {each for block in blocks if block.kind is Kind.TOOL_CALL for each in _arguments(block)}:
                for child in tasks.get(argument, ()):
                    # A search for the user's own words is no task, so the two must be different programs.
                    is_meanwhile = first.seen.seconds <= child.seen.seconds <= calls[-1].seen.seconds + _LATEST_START
                    if is_meanwhile and program(child) != program(first):
                        found[child.conversation] = reports[first.seen.index].session
        return found


def _asked_for(*texts: str) -> Purpose | None:
    return next((purpose for purpose, pattern in _PATTERNS.items() if any(map(pattern.search, texts))), None)


def _ends(question: str) -> tuple[str, str]:
    """An instruction stands ahead of the text that it is about, or behind it."""
    return question[:_OPENING], question[-_OPENING:]


def _arguments(block: Block) -> Iterator[str]:
    """Yields the texts that a tool call was given."""
    for field in block.fields:
        value = field.value if field.form in (FieldKind.JSON, FieldKind.TEXT) else None
        if isinstance(value, str):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        if isinstance(value, dict):
            yield from (each.strip() for each in value.values() if isinstance(each, str))


def _fairly(
    report: CallReport, call: _CallWithQuestion, found: Diagnosis, purpose: Purpose, earlier: Purpose
) -> Diagnosis | None:
    """Takes the blame off a call for being unlike one that had another purpose.

    A router or a title call that is shown the last few turns is not blamed for that window either.
    """
    is_window = purpose in (Purpose.TITLE, Purpose.ROUTER) and found.cause is Cause.HISTORY_EDIT and not call.seen.opens
    is_unlike = purpose is not earlier and found.cause in _UNLIKE
    if found.blame is not Blame.REQUEST or not (is_window or is_unlike):
        return found
    reason = Remark(MissReason.FIRST_OF_ITS_PROMPT, other=report.earlier, place=found.place)
    read = (report.usage and report.usage.read) or 0
    if read > NOISE_TOKENS:
        return None
    return Diagnosis(Cause.COLD_START, reason if is_unlike else Remark(MissReason.FIRST_CALL))
