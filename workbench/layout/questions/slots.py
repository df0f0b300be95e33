"""Finds the slots of a text: places where a label, a heading or a tag stands over words that are not the author's."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from workbench.core.patterns import compiled
from workbench.layout.example_words import EXAMPLE
from workbench.layout.passages import Passage, PassageKind, parse, path_to
from workbench.layout.passages.passage import title_of
from workbench.layout.passages.wording import leads_in
from workbench.layout.questions.labels import names_data
from workbench.layout.questions.voice import Voice, gives_orders, has_authors_marks

# Text is the author's if this share of its words recurs in the prompt. Lists are mostly rules, so they need less.
_SHARED_BY_PROSE, _SHARED_BY_LIST = 0.5, 0.25
LONGEST_FACT = 4
"""A name, a plan or a place has at most this many words."""
_MOST_LABELS = 400
_LABEL_WORDS, _LONGEST_LABEL = 5, 200
# What a program appends stands within this many characters and paragraphs of the end.
_ENDING, _LAST_PARAGRAPHS = 3000, 3
_COLON = compiled(r"""(?m)(?<=[^\W\d]|[)*`\]])(?:[:：][*_]*(?=\s)|：)|(?<=\w"):$""")
_CLAUSE_START = compiled(r"(?<!\d)[.!?]\s+|。")
# Rules, fences and quotes may stand around a value.
_OPENING = compiled(
    r"""(?:\s*\n[ \t]*([-=*#_~])\1{2,}(?=\s*\n))*\s*(?P<quote>```(?=\w*\s*\n)|\"\"\"|'''|"|)(?:(?<=```)\w*)?\s*"""
)
_PARAGRAPH = compiled(r"\S(?:[^\n]|\n(?![ \t\r]*(?:\n|\Z|([-=*#_~`])\1\1|#+ |</)))*")
_BOX = compiled(r'(?m)^(?P<edge>([-=~])\2{3,}\n|""")(?P<held>(?:[^\n]{40}|[^\n]*\n[^-=~])[\s\S]{0,4000}?)(?P=edge)')
_UP_TO_BRACKET = compiled(r"[^\[\]\n]{1,200}(?=\])")
_RECORD = compiled(r"\[\d+\] ")
_ITEM = compiled(r"[ \t]*(?:[-*•]|\d+[.)]) ")
_NEXT_LABEL = compiled(r"#+ |\*\*|<|[-=*#_~`]{3}|[^\n.]{1,60}[:：]\s")
_FORM_OF_ANSWER = compiled(r"(?i)\boutputs?\b(?!>)|\b(?:format\w*|this form|like|e\.g)\b|출력|형식|出力|形式|输出|格式")
_RULES = compiled(
    r"(?i)rule|guid(?:e|ance)|(?<!custom )instruction|polic|principle|constraint|criteria|rubric|manual"
    r"|규칙|지침|원칙|정책|ルール|規則|方針|规则|要求|准则"
)
# A numbered heading or item is a chapter or a step of the author's, and a bold term is being defined.
_CHAPTER = compiled(r"[#*\s]*\d+(?:\.\d+)*[.)] |\s*[-*•] \*\*")
_FIELD = compiled(r"[-*•\s\[]*[\w'’ /-]{1,30}\**[:：]\**")
_FACT = compiled(r"(?:[^\sa-z]\S* )*[^\sa-z]\S*(?<![.;!])|\S*[@/\d]\S*(?<![.;])")
_STOPS = (".", "?", "]", "}", "。")
_WITH_LABEL = (PassageKind.SECTION, PassageKind.LABELLED, PassageKind.ELEMENT)
_LITERAL = (PassageKind.FENCE, PassageKind.JSON, PassageKind.TABLE)


class TextSlot(NamedTuple):
    label: str
    start: int
    end: int
    is_line: bool
    """The value stands on the line of its label."""
    whole: tuple[int, int]
    """This takes in the label and any closing tag."""


class _SlotLabel(NamedTuple):
    title: str
    start: int
    end: int
    limit: int
    """What it stands over ends here at the latest."""
    closed_at: int | None = None
    """An element ends here, behind its closing tag."""


def slots_of(text: str) -> Iterator[TextSlot]:
    passages, voice, position = parse(text), Voice(text), 0
    labels = {each.end: each for each in (*_boxes(text), *_colon_labels(text), *_passage_labels(text, passages))}
    left = Counter(each.title for each in labels.values())
    for label in sorted(labels.values(), key=lambda each: each.end)[:_MOST_LABELS]:
        left[label.title] -= 1
        # A label that comes again heads one of a series of examples, and only the last is the real one.
        is_example = left[label.title] and label.closed_at is None
        if label.start < position or is_example or _CHAPTER.match(text, label.start):
            continue
        if (slot := _slot(text, passages, label, voice)) and not _is_in_example(text, passages, label):
            position = slot.end
            yield slot


def _boxes(text: str) -> Iterator[_SlotLabel]:
    """A text between two rules or in triple quotes needs no label. It goes by its own first words."""
    for box in _BOX.finditer(text):
        before = len(text[: box.start()].rstrip())
        if not text.endswith((":", "："), 0, before):
            yield _SlotLabel(
                title_of(text, *box.span("held")), box.start(), box.start("held"), box.end("held"), box.end()
            )


def _colon_labels(text: str) -> Iterator[_SlotLabel]:
    for colon in _COLON.finditer(text):
        reach = max(0, colon.start() - _LONGEST_LABEL)
        line = max(reach, text.rfind("\n", reach, colon.start()) + 1)
        start = max([line, *(each.end() for each in _CLAUSE_START.finditer(text, line, colon.start()))])
        words = text[start : colon.start()].split()
        # In "[now: 14:09] Is it open?" the value ends with the brackets.
        in_brackets = text.rfind("[", start, colon.start()) > text.rfind("]", start, colon.start())
        rest = _UP_TO_BRACKET.match(text, colon.end()) if in_brackets else None
        title = " ".join(words[-_LABEL_WORDS:])
        yield _SlotLabel(title_of(title, 0, len(title)), start, colon.end(), rest.end() if rest else len(text))


def _passage_labels(text: str, passages: Sequence[Passage]) -> Iterator[_SlotLabel]:
    for each in passages:
        if each.children and each.kind in _WITH_LABEL:
            end = each.start + len(text[each.start : each.children[0].end].rstrip())
            if each.kind is PassageKind.ELEMENT:
                yield _SlotLabel(each.title, each.start, end, each.children[-1].start, each.end)
            elif not text.endswith(":", 0, end):
                yield _SlotLabel(each.title, each.start, end, each.end)
        yield from _passage_labels(text, each.children)


def _is_in_example(text: str, passages: Sequence[Passage], label: _SlotLabel) -> bool:
    """Says whether the label belongs to an example or to the form of the answer, where it stands over nothing real."""
    path = path_to(passages, label.end - 1)
    own = text[label.start : label.end]
    if any(each.kind in _LITERAL for each in path) or _introduces_example(own) or _heads_rules(own):
        return True
    # A section runs on to the end of the text, and so takes in whatever a program appends there.
    behind = len(_PARAGRAPH.findall(text, label.end)) if len(text) - label.end < _ENDING else _ENDING
    for each in path:
        heading = text[each.start : each.children[0].end] if each.kind in _WITH_LABEL and each.children else ""
        is_rules = each.kind is PassageKind.ELEMENT and _heads_rules(heading)
        runs_on = behind <= (1 if each.kind is PassageKind.LABELLED else _LAST_PARAGRAPHS)
        if (each.kind is PassageKind.EXAMPLE or _introduces_example(heading) or is_rules) and not runs_on:
            return True
    return False


def _introduces_example(label: str) -> bool:
    return bool(EXAMPLE.search(label) or _FORM_OF_ANSWER.search(label))


def _heads_rules(label: str) -> bool:
    return len(label.split()) <= _LABEL_WORDS and bool(_RULES.search(label))


def _slot(text: str, passages: Sequence[Passage], label: _SlotLabel, voice: Voice) -> TextSlot | None:
    opening = _OPENING.match(text, label.end, label.limit)
    assert opening
    start, quote = opening.end(), opening["quote"]
    is_line = "\n" not in opening[0] and label.closed_at is None
    own = text[label.start : label.end]
    # A shop's help articles share the words of its prompt and give orders too, so only their label shows them.
    is_data = len(own.split()) <= _LABEL_WORDS and names_data(own)
    is_authors: Callable[[str], bool] = _is_order if is_data else partial(_is_authors, voice)
    if label.closed_at is not None:
        end = label.limit
    elif quote and (closing := text.find(quote, start, label.limit)) > 0:
        end = closing
    elif not is_line and (held := path_to(passages, start)[-1]).kind is PassageKind.JSON:
        end = min(held.end, label.limit)
    else:
        end = _end_of_run(text, start, label.limit, is_authors, is_line)
    value = text[start:end].rstrip()
    if not re.search(r"\w", value) or value.endswith((":", "：")):
        return None
    if not (is_data and label.closed_at) and is_authors(value):
        return None
    if not _could_be_filled(own, value, is_line) or (value[0] == "<" and not label.closed_at):
        return None
    end = start + len(value)
    return TextSlot(label.title, start, end, is_line, (label.start, label.closed_at or end))


def _could_be_filled(label: str, value: str, is_line: bool) -> bool:
    """A sentence that leads into a list, or an item that defines its term, has the form of a slot and is none."""
    if _ITEM.match(value):
        return len(label.split()) < _LABEL_WORDS - 1 or leads_in(label)
    if not is_line:
        return True
    if len(value.split()) <= LONGEST_FACT and value.isascii() and not value.endswith("?"):
        return bool(_FACT.fullmatch(value) and _FIELD.fullmatch(label))
    return not (value[0].islower() or (_ITEM.match(label) and value[-1] not in ".?"))


def _end_of_run(text: str, start: int, limit: int, is_authors: Callable[[str], bool], is_line: bool) -> int:
    """Returns where the author takes over again, with a label or in their own voice."""
    end = start
    for paragraph in _PARAGRAPH.finditer(text, start, limit):
        first, *others = lines = paragraph[0].split("\n")
        if (end > start and _NEXT_LABEL.match(first) and not _RECORD.match(first)) or first.startswith(("#", "**")):
            break
        # The lines of a transcript or a profile are all labelled. A label below plain words is the author's.
        is_labelled = _NEXT_LABEL.match(first) and not is_line
        own = lines if is_labelled else [first, *takewhile(lambda line: not _NEXT_LABEL.match(line), others)]
        if own[1:] and own[-2].endswith(_STOPS) and not is_labelled and gives_orders(own[-1]):
            own = own[:-1]
        if is_authors("\n".join(own)):
            is_whole = not end > start and first.rstrip().endswith(_STOPS) and not _ITEM.match(first)
            return paragraph.start() + len(first) if is_whole and not is_authors(first) else end
        end = paragraph.start() + len("\n".join(own))
        if len(own) < len(lines) or (is_line and ". " not in first):
            break
    return end


def _is_order(value: str) -> bool:
    return not _RECORD.match(value) and (gives_orders(value) or has_authors_marks(value))


def _is_authors(voice: Voice, value: str) -> bool:
    return voice.is_authors(value, _SHARED_BY_LIST if _ITEM.match(value) else _SHARED_BY_PROSE)
