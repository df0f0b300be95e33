"""Finds every independent break between two requests, in cache order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from workbench.cache.prompt import Prompt, Setting
from workbench.core.block import Outline, Section
from workbench.core.cause import Cause
from workbench.core.remark import Remark
from workbench.core.tree import JsonPath, get
from workbench.diagnose.alignment import Change, Edit
from workbench.diagnose.blame import blame
from workbench.diagnose.diagnosis import Diagnosis, Reason
from workbench.diagnose.differences import ABSENT, block_mismatch, json_mismatch
from workbench.diagnose.loss import NOTABLE_TOKENS
from workbench.diagnose.pair import Pair, final_question
from workbench.dialects.markers import TTL_PATH

# Shared text behind the last breakpoint deserves another one from this size, or from this share of what is read.
_WORTH_A_BREAKPOINT, _SHARE_WORTH_A_BREAKPOINT = 4 * NOTABLE_TOKENS, 0.01


def find_breaks(pair: Pair) -> Iterator[Diagnosis]:
    """Yields lazily, so that the first break is cheap. With none, B reuses A's cache."""
    if pair.reads_all:
        return
    question = pair.question_changes
    faults = _grouped(pair, [change for change in pair.alignment.changes if _is_cached(pair, change)])
    settings = [
        each
        for each in changed_settings(pair)
        if _invalidates(pair, each) and not _follows_from_fault(pair, each, faults)
    ]
    # The simulator says what B reads behind its first break. After that, `read` is None.
    read: int | None = pair.second.usage.read or 0
    for section in Section:
        for setting in [each for each in settings if each.section is section]:
            start = pair.a.outline.section(section).start
            alone = read if read is not None else 0 if section is Section.TOOLS else pair.read_before(start)
            yield pair.with_loss(_setting_break(pair, setting), alone, pair.shared_cached, pair.a.tokens_before(start))
            read = None
        for changes in faults:
            change = changes[0]
            if change.section is not section or _only_toggles_citations(pair, change):
                continue
            inside = pair.tokens_inside(change)
            alone = pair.read_before(change.a_at, inside) if read is None else read
            lost_too = None
            if change in question[:1] and (lost_too := pair.lost_with_question(alone)) is None:
                return
            if alone < pair.first.stored or read is not None or pair.cached_on_server:
                found = _block_break(pair, changes, alone, lost_too)
                yield pair.with_loss(found, alone, pair.shared_cached, pair.a.tokens_before(change.a_at) + inside)
                read = None
    if not pair.continues and (unreached := _out_of_reach(pair, read)):
        yield unreached


def find_beyond_cache(pair: Pair) -> Iterator[Diagnosis]:
    """Yields what keeps B from reading the text that it shares with A behind the last thing that A cached.

    No verdict counts these, since B is not to blame for what A never stored, but they are paid for all the same.
    """
    a, cached = pair.a, pair.cached_blocks
    if pair.continues or not pair.one_dialect or cached == len(a.keys) or not a.policy.has_cache:
        return
    held = pair.shared_cached
    worth = max(_WORTH_A_BREAKPOINT, held * _SHARE_WORTH_A_BREAKPOINT) if cached else NOTABLE_TOKENS
    edits = [change for change in pair.alignment.changes if change.edit is not Edit.APPENDED and change.a_at >= cached]
    if pair.shared - held < worth:
        return

    def shared_ahead(change: Change) -> int:
        return held + a.tokens_before(change.a_at) - a.tokens_before(cached) + pair.tokens_inside(change)

    # The first fault loses all that B does not read. A later one loses what it would once those before it are mended.
    is_first = bool(cached)
    if cached and (shared_ahead(edits[0]) if edits else pair.shared) - held >= worth:
        found = Diagnosis(Cause.NO_BREAKPOINT, Remark(Reason.PAST_LAST_BREAKPOINT, tokens=pair.shared - held))
        yield pair.with_loss(found, held, pair.shared, pair.shared)
        is_first = False
    for changes in _grouped(pair, edits):
        if pair.shared - (ahead := shared_ahead(changes[0])) >= worth:
            found = blame(a, pair.b, changes, _is_in_question(pair, changes[0]))
            yield pair.with_loss(found, held if is_first else a.policy.readable(a, ahead), pair.shared, ahead)
            is_first = False


def changed_settings(pair: Pair) -> list[Setting]:
    """Returns B's settings that have another value in A, in cache order. Another provider counts as another model."""
    a, b = pair.a, pair.b
    return [
        setting
        for name, setting in b.settings.items()
        if name in a.settings
        and (
            json_mismatch(a.settings[name].value, setting.value)
            or (name == "model" and a.rules.provider != b.rules.provider)
        )
    ]


def _invalidates(pair: Pair, setting: Setting) -> bool:
    return setting.section is Section.TOOLS or pair.a.outline.section(setting.section).start < pair.cached_blocks


def _is_cached(pair: Pair, change: Change) -> bool:
    if change.edit is Edit.APPENDED or change.a_at >= pair.cached_blocks:
        return False
    if not pair.continues:
        return True
    sides = ((pair.a.outline, change.a), (pair.b.outline, change.b))
    return any(not _in_messages(outline, index) for outline, indexes in sides for index in indexes[:1])


def _in_messages(outline: Outline, index: int) -> bool:
    return outline.group_path(index)[: len(outline.messages_path)] == outline.messages_path


def _is_in_question(pair: Pair, change: Change) -> bool:
    question = pair.question_changes
    return bool(question) and change.section is Section.MESSAGES and change.a_at >= question[0].a_at


def _grouped(pair: Pair, changes: Sequence[Change]) -> list[list[Change]]:
    """A block that moved leaves one place and turns up in another, and that is one fault."""
    faults: list[list[Change]] = []
    owners: dict[tuple[bool, Section, int], list[Change]] = {}
    for change in changes:
        sides = ((False, pair.a.outline, change.a), (True, pair.b.outline, change.b))
        ends = [
            (in_b, change.section, outline.blocks[index].digest)
            for in_b, outline, indexes in (sides if change.edit is Edit.REPLACED else ())
            for index in indexes
        ]
        others = ((not in_b, section, digest) for in_b, section, digest in ends)
        fault = next((owners[end] for end in others if end in owners), None)
        if fault is None:
            faults.append(fault := [])
        fault.append(change)
        owners.update(dict.fromkeys(ends, fault))
    return faults


def _follows_from_fault(pair: Pair, setting: Setting, faults: Sequence[Sequence[Change]]) -> bool:
    """A setting that follows from a block gives way to the change of that block."""
    if not setting.derived:
        return False
    gained = setting.path is not None
    prompt, path = (pair.b, setting.path) if gained else (pair.a, pair.a.settings[setting.name].path)
    question, start = pair.question_changes, pair.a.outline.section(setting.section).start
    changes = [change for change in chain(*faults) if change not in question]
    # A picture in a new question is only to blame when it costs an entry ahead of that question.
    if question and not any(start <= index < question[0].a_at for index in pair.entries):
        changes += question
    return any(
        prompt.outline.path(index) == path and not _only_toggles_citations(pair, change)
        for change in changes
        for index in (change.b if gained else change.a)
    )


def _only_toggles_citations(pair: Pair, change: Change) -> bool:
    """Such a block is only where the setting is written, and the setting is the break."""
    a, b = pair.a, pair.b
    if change.edit is not Edit.CHANGED or "citations" not in a.settings or "citations" not in b.settings:
        return False
    if a.settings["citations"].value == b.settings["citations"].value:
        return False
    found = block_mismatch(a.outline.blocks[change.a_at], b.outline.blocks[change.b_at])
    return found is not None and "citations" in (*found.a_path, *found.b_path)


def _setting_break(pair: Pair, setting: Setting) -> Diagnosis:
    a, b, old = pair.a, pair.b, pair.a.settings[setting.name]
    before, after = (
        get(prompt.request.body, each.path) if each.path and not each.derived else each.value
        for prompt, each in ((a, old), (b, setting))
    )
    reason = Remark(Reason.SETTING, name=setting.name, derived=setting.derived, old=before, new=after)
    if setting.name == "model" and old.value == setting.value:
        reason = Remark(Reason.PROVIDER, old=a.rules.provider, new=b.rules.provider)
    toggles = [change for change in pair.alignment.changes if _only_toggles_citations(pair, change)]
    changes = tuple(toggles) if setting.name == "citations" else ()
    path = _toggle_path(b.outline, changes[0].b_at) if changes else _setting_path(a, b, old, setting)
    near = setting.path or path or old.path or (setting.name,)
    return Diagnosis(setting.cause, reason, path, near, changes=changes, setting=setting.name)


def _toggle_path(outline: Outline, index: int) -> JsonPath:
    path = outline.path(index)
    return (*path, "citations") if get(outline.request.body, (*path, "citations")) is not None else path


def _setting_path(a: Prompt, b: Prompt, old: Setting, new: Setting) -> JsonPath | None:
    """Inside a setting that is an object, this leads to the very value that differs."""
    if new.derived or not (old.path and new.path):
        return new.path
    found = json_mismatch(get(a.request.body, old.path), get(b.request.body, new.path))
    if found is None:
        return new.path
    return new.path + (found.a_path[:-1] if found.b is ABSENT else found.b_path)


def _block_break(pair: Pair, changes: Sequence[Change], read: int, lost_too: Remark | None) -> Diagnosis:
    """`lost_too` says why a changed question costs more than itself."""
    in_question = _is_in_question(pair, changes[0])
    found = blame(pair.a, pair.b, changes, in_question)
    is_edit = found.cause is Cause.TEXT_EDIT or (in_question and found.cause is Cause.HISTORY_EDIT)
    if is_edit and not read and _holds_last_breakpoint(pair, changes[0], in_question):
        reason = Remark(Reason.ONLY_BREAKPOINT_CHANGES, change=found.reason, in_question=in_question)
        return replace(found, cause=Cause.BREAKPOINT_ON_CHANGING_BLOCK, reason=reason)
    if lost_too:
        return replace(found, reason=Remark(Reason.COSTLY_QUESTION, change=found.reason, why=lost_too))
    return found


def _holds_last_breakpoint(pair: Pair, change: Change, in_question: bool) -> bool:
    """Says whether the change holds A's last entry, while the blocks ahead of it are enough for one of their own."""
    a = pair.a
    if not pair.entries or a.tokens_before(change.a_at) < max(1, a.rules.minimum):
        return False
    return pair.entries[-1] in (final_question(a.outline) if in_question else (change.a_at, *change.a))


def _out_of_reach(pair: Pair, read: int | None) -> Diagnosis | None:
    """`read` is None after other breaks, and then this is what would be left once they are fixed."""
    b, partners = pair.b, pair.alignment.partners
    last = partners.get(pair.cached_blocks - 1)
    found = Diagnosis(Cause.LOOKBACK, b.policy.why_out_of_reach(b, last))
    if read is None:
        if not (pair.entries and b.policy.breakpoint_slots) or last is None or last in b.reach:
            return None
        reached = [index for index in pair.entries if partners.get(index) in b.reach]
        read = pair.read_before(reached[-1] + 1) if reached else 0
    elif pair.question_changes and not pair.lost_with_question(read):
        return None
    elif last in b.reach and (longer := b.policy.rewriting_breakpoint(b)):
        paths = [(*(longer.path or ()), "ttl"), TTL_PATH]
        path = next((path for path in paths if get(b.request.body, path) is not None), longer.path)
        found = Diagnosis(Cause.SETTING, Remark(Reason.LONGER_LIFETIME, lifetime=longer.lifetime.label), path)
    return pair.with_loss(found, read, pair.shared_cached, pair.shared_cached)
