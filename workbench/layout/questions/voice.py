"""Tells the text that a prompt's author wrote from the text that a program hands over with it, by how it speaks.

An author addresses the model, gives orders, leaves blanks to be filled and keeps to the words of the task. A document,
a question or a profile does none of that. The grammar is that of English, Korean, Japanese and Chinese.
"""

import re
from collections import Counter

from workbench.core.patterns import compiled

_READ = 800
"""A paragraph is judged by this many characters."""
_OPENING = 60
_SENTENCE_END = compiled(r"(?<=[.!?:;])\s+|(?<=[。！？])|\n")
_ADDRESS = compiled(
    r"(?i)\b(?:you|your|yourself|always|never|do not|don['’]t|must|should|please|whether|e\.g|i\.e|etc|the user)\b"
    r"|하세요|마세요|하십시오|ください|请|不要|必须|你|您"
)
# An order opens with a bare verb, which is known by the small word behind it: "Quote the source", "Reply in French".
_ORDER = compiled(
    r"(?i)[\W\d]*(?:(?:if|when|for|otherwise|then|only|also|be|use|no)\b"
    r"|(?!(?:in|on|at|by|as|to|of|after|from|with|is|are|was|has|had|all|and|but|what|how|why|who|i|we|it|he|she|they)\b)"
    r"[a-z]+(?<![^s]s)(?<!ing)(?<![^e]ed)\**"
    r" (?:the|an?|all|any|each|every|only|it|them|this|these|that|one|in|with|on|as|to|for|what|how|\w+ly|exact\w*)\b)"
)
# These stand where the model is to put something: <name>, [reason], "...", a type, or a choice such as yes | no.
_BLANK = compiled(
    r"""<[^\W\d][^<>\n]{0,60}[ _][^<>\n]{0,60}>|["' ]<[\w-]+>|\[[^\W\d][^\[\]\n"']{2,80}\](?!\()"""
    r"""|\.\.\.|…|\S ?\| ?["'`]"""
    r"|: \W?(?:str|string|int|integer|float|number|bool|boolean|list)\b|\w_?[12]\W+\w+2\b"
)
# An author builds lists under lead-ins, defines terms and sets names as code.
_OUTLINE = compiled(
    r"(?m)[:：]\**\s*\n\s*(?:[-*•]|\d+\.) |^\s*(?:(?:[-*•]|\d+\.) [^\n.:]{1,40}:|[A-Z_]{4,} -) |\*\*|`\w"
)
_WORDS = compiled(r"(?<![a-z])[a-z]{4,5}|[\u3400-\u9fff가-힣]{2}")


def gives_orders(text: str) -> bool:
    """More than a third of the sentences have to be orders, since a retrieved policy may also say "must"."""
    sentences = [each for each in _SENTENCE_END.split(text[:_READ]) if re.search(r"[^\W\d]{2}", each)]
    stated = (each for each in sentences if not each.endswith(("?", "？")))
    return 3 * sum(bool(_ADDRESS.search(each) or _ORDER.match(each)) for each in stated) > len(sentences)


def has_authors_marks(text: str) -> bool:
    return bool(_BLANK.search(text, 0, _READ) or _OUTLINE.search(text, 0, _READ))


class Voice:
    """Counts the words of one prompt, so that each paragraph can be compared with the rest."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._words = Counter(_WORDS.findall(text.lower()))

    def is_authors(self, paragraph: str, most_shared: float) -> bool:
        """It is the author's if more than `most_shared` of its words also stand elsewhere in the text."""
        start = paragraph[:_READ]
        if gives_orders(start) or has_authors_marks(start):
            return True
        own = Counter(_WORDS.findall(paragraph.lower()))
        # A program may put one value in several places.
        copies = self._text.count(start.partition("\n")[0][:_OPENING]) if len(start) > _OPENING / 2 else 1
        shared = sum(self._words[word] > copies * count for word, count in own.items())
        # A question is about what the prompt is about.
        return not start.endswith(("?", "？")) and shared > 1 and shared > most_shared * len(own)
