import random

import pytest

from tests.builders import outline_of, words
from tests.diagnose.pairs import DIALECTS, MORE, SYSTEM, TOOLS, TURNS, anthropic, compared
from workbench.diagnose.text_diff import TextDiffer
from workbench.ui.compare.cache_order import cache_order_diff
from workbench.ui.compare.diff_model import SIDES, B, DiffCursor, DiffItem, DiffModel, FileContent, TextPair, file_diff
from workbench.ui.compare.find_bar import find_all
from workbench.ui.compare.glyphs import edges, glyph
from workbench.ui.compare.hex_pane import bytes_around
from workbench.ui.compare.rows import RowKind, lay_out


def never():
    pass


def sheet_of(a, b):
    return DiffModel([DiffItem(("A", "B"), [TextPair((a, b), TextDiffer().marks(a, b))])])


def page_of(a, b):
    diff = cache_order_diff(compared(a, b), ({}, {}), never)
    return lay_out(diff, 50, set(), [diff.first], never)


def test_rows_and_folds_cover_both_texts_once_and_show_any_place_asked_for():
    rng = random.Random(3)
    pieces = ["word ", "\n", "\r\n", "한글", "😀", "\t", "\u200b", "x" * 90, words(120), words(120).replace("\n", " ")]
    for _ in range(300):
        old = rng.choices(pieces, k=rng.randint(0, 25))
        new = [piece if rng.random() < 0.85 else rng.choice(["", *pieces]) for piece in old]
        diff, columns = sheet_of("".join(old), "".join(new) + "!"), rng.randint(12, 90)
        text_pair = diff.items[0].text_pairs[0]
        wanted = DiffCursor(diff.items[0], text_pair, B, rng.randrange(len(text_pair.text(B))))
        page = lay_out(diff, columns, set(), [wanted], never)
        for side in SIDES:
            shown = [text_pair.text(side)[row.spans[side].start : row.spans[side].stop] for row in page.rows]
            assert "".join(shown) == text_pair.text(side)
            texts = [text for text, row in zip(shown, page.rows, strict=True) if row.style is RowKind.TEXT]
            assert all(edges(text)[-1] <= columns for text in texts)
        row = page.rows[page.row_of(wanted)]
        assert row.style is RowKind.TEXT
        assert wanted.position in row.spans.b


def test_one_long_line_is_a_few_rows():
    line = words(1000).replace("\n", " ") * 200
    page = lay_out(sheet_of(line, f"{line[:400_000]}X{line[400_000:]}"), 50, set(), [], never)
    assert len(page.rows) < 40
    assert len(page.differences) == 1


@pytest.mark.parametrize("build", DIALECTS)
def test_the_first_cursor_is_the_verdicts_byte(build):
    a, b = build(system=(SYSTEM[0], "한국어 😀 a")), build(system=(SYSTEM[0], "한국어 😀 b"), turns=TURNS + MORE)
    first, found = page_of(a, b).diff.first, compared(a, b).diagnosis
    shown = bytes_around(first.text_pair.text(B), first.position, "utf-8")
    assert (first.text_pair.places[B], shown.character.start) == (found.pointer, found.offset)
    assert shown.name == "U+0062 LATIN SMALL LETTER B"


def test_identical_runs_fold_around_the_last_breakpoint_read():
    page = page_of(anthropic(), anthropic(system=(SYSTEM[0], "Other")))
    labels = [row.label.partition(":")[0] for row in page.rows if row.label]
    assert labels[:3] == [
        "4 tools, identical, read",
        "System prompt, part 1, identical, read",
        "Last breakpoint that B reads",
    ]
    assert labels[-1] == "5 blocks, identical, not read"


def test_moved_tools_are_linked():
    page = page_of(anthropic(), anthropic((*TOOLS[1:], TOOLS[0])))
    ((a_row, b_row),) = page.links
    assert (page.rows[a_row].item.titles[0], page.rows[b_row].item.titles[1]) == ("Tool find", "Tool find")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_file_mode_shows_the_files_own_bytes(encoding):
    data, outline = '{"a": "😀"}\r\n'.encode(encoding), outline_of(anthropic())
    text_pair = file_diff(FileContent("a", outline, b"{}"), FileContent("b", outline, data)).items[0].text_pairs[0]
    assert bytes_around(text_pair.text(B), 0, text_pair.encodings[B]).data == data


def test_invisible_characters_have_stand_ins():
    shapes = [glyph(character).shape for character in "\r\t\xa0\u200b\ufeff\u0301\u202e\ud800"]
    assert shapes == ["CR", "→", "NBSP", "ZWSP", "BOM", "◌\u0301", "202E", "D800"]


def test_find_counts_shared_text_once():
    found = find_all(sheet_of("Pan, lid and old pan.", "Pan, lid and a pot."), "pan", never)
    assert [(cursor.side, cursor.position) for cursor in found] == [(1, 0), (0, 17)]


def test_swapped_tools_face_each_other_and_the_one_between_stays():
    page = page_of(anthropic(), anthropic((TOOLS[0], TOOLS[3], TOOLS[2], TOOLS[1])))
    assert [item.blocks for item in page.diff.items if item.changed] == [(1, 1), (3, 3)]
    assert page.diff.first.text_pair.texts == ("move", "notify")
