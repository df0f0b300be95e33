"""Finds the stretches of one text that are worth a question, by its structure and its labels."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from workbench.core.layout import Rate
from workbench.core.patterns import compiled
from workbench.diagnose.volatile import VolatileKind, kind_of_value
from workbench.diagnose.volatile.search import SERIES
from workbench.diagnose.volatile.values import MOMENT, UUID, lowered
from workbench.layout.next_call.examples import is_in_example
from workbench.layout.passages import parse, path_to
from workbench.layout.questions.labels import NAMES_USER, is_about_user
from workbench.layout.questions.slots import LONGEST_FACT, TextSlot, slots_of
from workbench.layout.questions.suspicion import Suspicion

_READ = 30_000
"""Only this many characters of a text are read, which keeps typing quick. What changes early costs the most."""
_MOST_PLACEHOLDERS = 20
_PLACEHOLDER = compiled(r"\{\{ ?([^\W\d][\w.]{0,60}) ?\}\}|(?<![\w\\/^{])\$?\{([^\W\d][\w.]{1,60})\}")
_TIME_OR_UUID = compiled(r":\d\d:\d\d|-[0-9a-f]{12}")


class Suspect(NamedTuple):
    suspicion: Suspicion
    label: str
    """The question quotes this."""
    name: str
    spans: tuple[tuple[int, int], ...]

    @property
    def rate(self) -> Rate:
        return Rate.USER if self.suspicion is Suspicion.PER_USER else Rate.CALL


@lru_cache(maxsize=64)
def placeholders(text: str) -> tuple[Suspect, ...]:
    """Finds `{{name}}`, `{name}` and `${name}`, each name once with all its places."""
    places: dict[str, list[re.Match[str]]] = {}
    for match in _PLACEHOLDER.finditer(text, 0, _READ):
        places.setdefault(match[1] or match[2], []).append(match)
    return tuple(
        Suspect(Suspicion.PLACEHOLDER, found[0][0], name, tuple(each.span() for each in found))
        for name, found in list(places.items())[:_MOST_PLACEHOLDERS]
        if not is_in_example(text, found[0].start())
    )


@lru_cache(maxsize=64)
def suspects(text: str) -> tuple[Suspect, ...]:
    """Finds the passages that look retrieved or per-user, and any lone timestamp or UUID outside them."""
    head = text[:_READ]
    found = list(_filled_slots(head))
    for others in (_named_users(head), _lone_values(head)):
        taken = [each.spans[0] for each in found]
        found += [each for each in others if not any(a < each.spans[0][1] and each.spans[0][0] < b for a, b in taken)]
    # A placeholder has a question of its own, and the end of a passage that was cut short is unknown.
    whole = [each for each in found if head == text or each.spans[0][1] < len(head.rstrip())]
    return tuple(each for each in whole if not _PLACEHOLDER.search(text, *each.spans[0]))


def _filled_slots(text: str) -> Iterator[Suspect]:
    """Neighbours of one sort, such as five `<document>` elements or the lines of a profile, are asked about once."""
    runs: list[list[TextSlot]] = []
    for slot in slots_of(text):
        last = runs[-1][-1] if runs else None
        is_next = last and not text[last.whole[1] : slot.whole[0]].strip()
        if last and is_next and (last.label == slot.label or (_is_fact(text, last) and _is_fact(text, slot))):
            runs[-1].append(slot)
        else:
            runs.append([slot])
    # A field that stands in many records, such as the name of each skill, is no value of its own.
    uses = Counter(run[0].label for run in runs)
    for run in [each for each in runs if uses[each[0].label] < SERIES]:
        first, label = run[0], ", ".join(dict.fromkeys(each.label for each in run[:3]))
        span = _trimmed(text, first.whole[0], run[-1].whole[1]) if run[1:] else (first.start, first.end)
        suspicion = (
            Suspicion.PER_USER
            if is_about_user(f"{label} {text[first.whole[0] : first.start]}")
            else Suspicion.RETRIEVED
        )
        yield Suspect(suspicion, label, " ".join(re.findall(r"\w+", first.label)[-4:]), (span,))


def _is_fact(text: str, slot: TextSlot) -> bool:
    return slot.is_line and len(text[slot.start : slot.end].split()) <= LONGEST_FACT


def _named_users(text: str) -> Iterator[Suspect]:
    for found in NAMES_USER.finditer(text):
        if not is_in_example(text, found.start()):
            sentence = path_to(parse(text), found.start())[-1]
            yield Suspect(
                Suspicion.PER_USER,
                sentence.title,
                "user",
                (_trimmed(text, found.end(), max(found.end() + 1, sentence.end)),),
            )


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    stretch = text[start:end]
    return end - len(stretch.lstrip()), start + len(stretch.rstrip())


def _lone_values(text: str) -> Iterator[Suspect]:
    """Several timestamps or UUIDs in one text are a log or a list."""
    text_in_lower_case = lowered(text)
    hints = list(_TIME_OR_UUID.finditer(text_in_lower_case))
    for hint in hints if len(hints) < SERIES else ():
        around = compiled(f"{UUID}|{MOMENT}").finditer(text_in_lower_case, max(0, hint.start() - 60), hint.end() + 40)
        for start, end in [each.span() for each in around if each.start() < hint.start() < each.end()]:
            if not is_in_example(text, start):
                kind = kind_of_value(text[start:end]) or VolatileKind.CLOCK
                yield Suspect(Suspicion.VALUE, text[start:end], kind, ((start, end),))
