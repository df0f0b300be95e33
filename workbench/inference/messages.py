"""Tells the messages that a template writes from those that people type, which may be much alike too."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from workbench.inference.gaps import BLOCK_END
from workbench.inference.template import Column, Template, fit, spread, template_of

STOCK_QUESTION = 300
"""People repeat a question of up to this many characters word for word, as when they pick it from a menu."""
# A message has a template if this many of its characters are fixed: in a label or a tag, on lines of their own, or
# else within sentences.
_LABELLED, _OWN_LINES, _IN_SENTENCES = 8, 20, 40
_LOOKED_AT = 24
_LABEL_OR_TAG = re.compile(r"[^\W\d][\"'*]*(?:[:：](?!//)|>)")
_LINE_END = re.compile(rf"[\n{BLOCK_END}]")
_SENTENCE = re.compile(r"\S+ \S+ \S|[?？]|[\u3040-\u30ff\u3400-\u9fff]{6}")


class FittedPart(NamedTuple):
    template: Template
    values: Mapping[str, tuple[str, ...]]
    """The keys are the texts that the template fits."""


def wrapper_of(texts: Sequence[str], is_chat: bool) -> FittedPart | None:
    """Returns the template that wrote these different texts, or None if they are people's own words.

    A program sets its words apart from the question, with a label, a tag or a line end. Words that are shared only
    within sentences, such as "My order is", are a template's where there are many and nobody chats.
    """
    if not _is_wrapper(template_of(spread(texts, _LOOKED_AT)), is_chat):
        return None
    template, values = fit(texts)
    if len(values) < len(texts) or not _is_wrapper(template, is_chat):
        return None
    return _with_whole_question(FittedPart(template, values))


def _is_wrapper(template: Template, is_chat: bool) -> bool:
    fixed = " ".join(" ".join(template.fixed).split())
    if not re.search(r"[^\W\d]", fixed):
        return False
    own_lines = [line for line in _LINE_END.split("\0".join(template.fixed)) if "\0" not in line]
    return (
        (len(fixed) >= _LABELLED and bool(_LABEL_OR_TAG.search(fixed)))
        or sum(map(len, own_lines)) >= _OWN_LINES
        or len(fixed) >= (STOCK_QUESTION if is_chat else _IN_SENTENCES)
    )


def _with_whole_question(part: FittedPart) -> FittedPart:
    """Joins a blank that holds sentences to the next on its line, because the few words between them are the user's."""
    fixed, backwards = part.template.fixed, part.template.sought_backwards
    columns: list[Column] = list(zip(*spread(list(part.values.values()), _LOOKED_AT), strict=True))
    for at, piece in enumerate(fixed[1:-1], 1):
        is_plain = len(piece) < _IN_SENTENCES and not _LINE_END.search(piece) and not _LABEL_OR_TAG.search(piece)
        if is_plain and (are_sentences(columns[at - 1]) or are_sentences(columns[at])):
            later = frozenset(each - (each > at) for each in backwards - {at})
            values = {
                text: (*each[: at - 1], each[at - 1] + piece + each[at], *each[at + 1 :])
                for text, each in part.values.items()
            }
            return _with_whole_question(FittedPart(Template((*fixed[:at], *fixed[at + 1 :]), later), values))
    return part


def are_sentences(values: Sequence[str]) -> bool:
    """Says whether most of the values are short texts of several words, as a typed question is."""
    sample = spread(values, _LOOKED_AT)
    return 2 * sum(len(each) <= STOCK_QUESTION and bool(_SENTENCE.search(each)) for each in sample) > len(sample)


def question_among(columns: Sequence[Column]) -> Column | None:
    """Returns the blank of a wrapper that holds what the user typed.

    A tenant's motto is a sentence too, so the blank must ask something, or vary more than any other text beside it.
    """
    texts = {column: len(set(column)) for column in columns if _SENTENCE.search(column[0] + column[-1])}
    typed = [column for column in reversed(texts) if "" not in column and are_sentences(column)]
    asking = (each for each in typed if any(re.search("[?？]", value) for value in spread(each, _LOOKED_AT)))
    return next(asking, None) or next((each for each in typed if texts[each] == max(texts.values())), None)
