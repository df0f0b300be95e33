"""Fits the tables of workbench/cache/byte_pairs.py to a corpus, and prints the error on text left out of the fit.

Usage: TIKTOKEN_CACHE_DIR=... python scripts/fit_byte_pairs.py CORPUS

It needs Python 3.12 or later and `pip install ctok numpy scipy`. The corpus holds `fit/LANGUAGE/*.txt`,
`held-out/LANGUAGE/*.txt`, and English in `words/*.txt`, from which the common words are taken. A language is a code
such as `ko`, or `code`, or `other` for all that are not checked.
Run fit_tokens.py afterwards, since its weights build on these.

The tables were fitted on about 7 MB: the Debian Handbook, manual pages, fortunes, the translations of MediaWiki,
LibreOffice and other programs, Markdown, source code, templates, generated data, and the English text of the
recordings. Held out were GNOME's help, Debian's installation guide, the translations of WordPress and Django, the
Universal Declaration of Human Rights, code in ten languages from other projects, and generated mixtures of these with
Markdown, XML and JSON.
"""

import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ctok
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from workbench.cache import vocabulary
from workbench.cache.byte_pairs import NOT_CHECKED, O200K, UNIT, BytePairs, pairs_of, without_words, words_of

Counters = dict[str, Callable[[str], int]]

RULES = Path(__file__).parent.parent / "resources" / "rules"
CTOK_VERSIONS = {"claude": "3.0", "claude-4.7": "4.7"}
# The fit learns most from many short samples. The error is measured on samples of about the smallest cacheable size.
FITTED_CHARACTERS, MEASURED_CHARACTERS = 300, 2000
# Only this many pairs get a row, which keeps the file quick to read. A pair has to occur in several samples.
PAIRS, FEWEST_SAMPLES = 6000, 8
# Prompts stress their rules in capitals, so the commonest words are listed in capitals too.
WORDS, WORDS_IN_CAPITALS = 8000, 2000
# Ridge regression pulls a weight towards zero by this much. A byte is held less firmly than a pair.
DAMPING, BYTE_FREEDOM = 0.6, 3
# Most prompts are English or code, so an error in those counts for more.
IMPORTANCE = {"en": 2.0, "code": 1.5, "other": 0.7}


class Sample(NamedTuple):
    language: str
    text: str


def samples(folder: Path, size: int) -> Iterator[Sample]:
    """Cuts each file into pieces of about `size` characters, at a space if one is near."""
    for file in sorted(folder.glob("*/*.txt")):
        text, start = file.read_text(encoding="utf-8"), 0
        while len(text) - start > size / 2:
            end = max(start + size, text.find(" ", start + size, start + size + 30))
            yield Sample(file.parent.name, text[start:end].strip(" ") or " ")
            start = end


def claude_tokens(version: str, text: str) -> int:
    """ctok counts a whole message, and pads it with the tokens that frame the text."""
    return sum(token != "⟨pad⟩" for token in ctok.tokenize(text, version))


def common_words(folder: Path, counters: Counters) -> dict[str, dict[bytes, int]]:
    """Returns, for each tokenizer, the tokens that each common word adds to a sentence."""
    seen = Counter(word for file in sorted(folder.glob("*.txt")) for word in words_of(file.read_text(encoding="utf-8")))
    ranked = [word for word, _ in seen.most_common() if word.isalpha()]
    words = sorted({*ranked[:WORDS], *map(bytes.upper, ranked[:WORDS_IN_CAPITALS])})
    return {
        name: {word: count(f"a {word.decode()} a") - count("a a") for word in words} for name, count in counters.items()
    }


def frequencies(texts: Sequence[bytes]) -> Any:
    """Returns a matrix with a row for each sample: a column for each of 256 bytes, and then one for each pair."""
    counts = [Counter(b" " + text) + Counter(256 + pair for pair in pairs_of(text)) for text in texts]
    places = [at for at, each in enumerate(counts) for _ in each], [column for each in counts for column in each]
    amounts = [float(amount) for each in counts for amount in each.values()]
    return sparse.csc_array((amounts, places), shape=(len(texts), 256 + 256**2))


def solve(matrix: Any, targets: Any, trust: Any) -> Any:
    freedom = np.where(np.arange(matrix.shape[1]) < 256, BYTE_FREEDOM, 1.0)
    scaled = sparse.diags_array(trust) @ matrix @ sparse.diags_array(freedom)
    return lsqr(scaled, targets * trust, damp=DAMPING, iter_lim=600)[0] * freedom


def fit(rows: Sequence[Sample], counters: Counters, words: dict[str, dict[bytes, int]]) -> Iterator[list[object]]:
    """Yields the rows of the table of pairs. A first fit on all common pairs shows which of them matter most."""
    matrix = frequencies([b" ".join(without_words(row.text, words[O200K])[1]) for row in rows])
    sizes = np.array([len(row.text.encode()) for row in rows])
    tokens = {name: np.array([count(row.text) for row in rows]) for name, count in counters.items()}
    importance = np.array([IMPORTANCE.get(row.language, 1) for row in rows])
    trust = {name: importance / np.sqrt(counts) for name, counts in tokens.items()}
    left = {name: tokens[name] - [without_words(row.text, words[name])[0] for row in rows] for name in tokens}

    seen = (matrix > 0).sum(axis=0)
    common = np.flatnonzero((seen >= FEWEST_SAMPLES) | (np.arange(len(seen)) < 256))
    effect = sum(solve(matrix[:, common], left[name], trust[name]) ** 2 for name in tokens) * seen[common]
    kept = [*range(256), *sorted(common[256:][np.argsort(-effect[256:])[:PAIRS]])]

    columns = {name: solve(matrix[:, kept], left[name], trust[name]) for name in tokens}
    columns[NOT_CHECKED] = solve(matrix[:, kept], sizes * [row.language == "other" for row in rows], 3 / sizes)
    yield ["bytes", *columns]
    for at, column in enumerate(kept):
        key = bytes([column]) if column < 256 else int(column - 256).to_bytes(2, sys.byteorder)
        yield [key.hex(), *(round(weights[at] * UNIT) for weights in columns.values())]


def write(name: str, remark: str, rows: Iterable[Sequence[object]]) -> None:
    lines = [f"# Written by scripts/fit_byte_pairs.py. {remark}", *("\t".join(map(str, row)) for row in rows)]
    (RULES / name).write_text("\n".join(lines) + "\n", encoding="ascii")


def print_errors(rows: Sequence[Sample], counters: Counters) -> None:
    """Prints the median, the 90th percentile and the largest error, as the product's own code counts."""
    tables = {name: BytePairs(name) for name in counters}
    by_language = defaultdict(list)
    for row in rows:
        by_language[row.language].append(row.text)
    print("| Text | Samples |", " | ".join(counters), "|")
    for language, texts in by_language.items():
        cells = []
        for name, count in counters.items():
            errors = [100 * abs(tables[name].read(text)[0] / count(text) - 1) for text in texts]
            cells.append(f"{statistics.median(errors):.1f} / {np.quantile(errors, 0.9):.1f} / {max(errors):.0f}")
        print(f"| {language} | {len(texts)} |", " | ".join(cells), "|")


def main(corpus: Path) -> None:
    encoding = vocabulary.load(vocabulary.path())
    if encoding is None:
        sys.exit("The vocabulary is needed: run `workbench vocabulary --fetch`, or set TIKTOKEN_CACHE_DIR.")
    counters: Counters = {
        **{name: partial(claude_tokens, version) for name, version in CTOK_VERSIONS.items()},
        O200K: lambda text: len(encoding.encode_ordinary(text)),
    }
    words = common_words(corpus / "words", counters)
    counts = [[word.decode(), *(column[word] for column in words.values())] for word in words[O200K]]
    write("common_words.tsv", "Each number is the tokens of the word.", [["word", *words], *counts])
    pairs = fit(list(samples(corpus / "fit", FITTED_CHARACTERS)), counters, words)
    write("byte_pairs.tsv", "The bytes are in hexadecimal, and the weights in hundredths.", pairs)
    print_errors(list(samples(corpus / "held-out", MEASURED_CHARACTERS)), counters)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
