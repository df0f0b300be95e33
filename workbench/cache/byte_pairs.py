"""Estimates the tokens of a text without a vocabulary, from its common English words and its pairs of bytes.

A common word has a known count. The rest of the text gets a fitted weight for each pair of neighbouring bytes: little
for a pair that the tokenizer keeps inside one token, and much for one that it tends to cut. That holds in any script,
so the language of a text never has to be found. `scripts/fit_byte_pairs.py` writes both tables, `common_words.tsv` and
`byte_pairs.tsv` in `resources/rules`, with a column for each tokenizer.
"""

from collections.abc import Iterator, Mapping
from functools import cache

from workbench.core.patterns import compiled
from workbench.core.resources import resource
from workbench.core.text import utf8

O200K = "o200k"
CLAUDE_TOKENIZERS = ("claude", "claude-4.7")
NOT_CHECKED = "not-checked"
"""This column adds up to the bytes that are neither code nor in one of the ten languages of docs/accuracy.md."""
UNIT = 100
"""The file holds each weight as a whole number of hundredths."""

# One integer holds the weights of two columns, so that one pass adds up both. The lower half may be negative.
_HALF = 2**32
_TWO_SPACES = 0x2020
_BETWEEN_WORDS = compiled(r" (?<![.,] )")
_LONG_TEXT, _SHORTEST_PIECE, _PIECES_KEPT = 2500, 250, 50_000
_Weighed = tuple[int, int, int]
"""These are the tokens of the common words, the weight of the others, and their bytes with a space for each."""


class BytePairs:
    """Counts as one tokenizer does."""

    def __init__(self, tokenizer: str) -> None:
        self._remembered: dict[int, _Weighed] = {}
        words, counts = _columns("common_words.tsv", "word", tokenizer)
        self._words = dict(zip(words, map(int, counts), strict=True))
        keys, low, high = _columns("byte_pairs.tsv", "bytes", tokenizer, NOT_CHECKED)
        weights = [int(tokens) + int(share) * _HALF for tokens, share in zip(low, high, strict=True)]
        # The first 256 rows weigh single bytes. A pair weighs as much as one of its bytes, plus any row of its own.
        self._weights = table = weights[:256] * 256
        pairs = memoryview(bytes.fromhex(b"".join(keys[256:]).decode())).cast("H")
        for pair, weight in zip(pairs, weights[256:], strict=True):
            table[pair] += weight

    def read(self, text: str) -> tuple[float, float]:
        """Returns the tokens of a text, and about how many of its bytes are in a language that is not checked."""
        if not text:
            return 0, 0
        if len(text) < _LONG_TEXT:
            known, weight, size = self._weigh(text)
        else:
            known, weight, size = map(sum, zip(*map(self._recalled, _pieces(text)), strict=True))
        foreign, tokens = divmod((weight if size else self._weights[_TWO_SPACES]) + _HALF // 2, _HALF)
        # The weights can overshoot on a run of one character, but no byte takes more than one token.
        return max(known + min((tokens - _HALF // 2) / UNIT, max(0, size - 1)), 1), foreign / UNIT

    def _weigh(self, text: str) -> _Weighed:
        known, rest = without_words(text, self._words)
        if not rest:
            return known, 0, 0
        weights, joined = self._weights, b" ".join(rest)
        return known, sum([weights[pair] for pair in pairs_of(joined)]), len(joined) + 1

    def _recalled(self, piece: str) -> _Weighed:
        """The prompts that one template writes differ in a few paragraphs, so the others are weighed only once."""
        if (weighed := self._remembered.get(key := hash(piece))) is None:
            if len(self._remembered) > _PIECES_KEPT:
                self._remembered.clear()
            weighed = self._remembered[key] = self._weigh(piece)
        return weighed


@cache
def byte_pairs(tokenizer: str) -> BytePairs:
    return BytePairs(tokenizer)


def _pieces(text: str) -> Iterator[str]:
    """Cuts a text at a space between words just behind a line's end, so that the weights of the pieces add up."""
    start = 0
    while (end := text.find("\n", start + _SHORTEST_PIECE)) > 0 and (cut := _BETWEEN_WORDS.search(text, end)):
        yield text[start : cut.start()]
        start = cut.end()
    yield text[start:]


def words_of(text: str) -> list[bytes]:
    """Cuts a text at its spaces, and sets apart the full stops and commas that would hide a word."""
    # `replace` gives the same result, but searches the text twice for each mark.
    spaced = b" . ".join(utf8(text).split(b". "))
    return b" , ".join(spaced.split(b", ")).split(b" ")


def without_words(text: str, counts: Mapping[bytes, int]) -> tuple[int, list[bytes]]:
    """Returns the tokens of the words that are in `counts`, and the other words."""
    known, rest, count_of = 0, [], counts.get
    for word in words_of(text):
        if (count := count_of(word)) is None:
            rest.append(word)
        else:
            known += count
    return known, rest


def pairs_of(text: bytes) -> memoryview:
    """Returns each byte with the next as a 16-bit number, even places first. A space stands at each end."""
    data = b" %b " % text
    size = len(data)
    return memoryview(data[: size - size % 2] + data[1 : size - 1 + size % 2]).cast("H")


def _columns(file: str, *names: str) -> list[list[bytes]]:
    """Reads a table whose first line is a comment, and whose second names the columns."""
    _, header, body = resource("rules", file).read_bytes().split(b"\n", 2)
    columns, cells = header.decode().split(), body.split()
    return [cells[columns.index(name) :: len(columns)] for name in names]
