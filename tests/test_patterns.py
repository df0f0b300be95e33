"""Before Python 3.11.5, `(?:...)*+` keeps what a failed turn of the group took. `(?>...)*+` is always right."""

import ast
import re
from contextlib import suppress
from pathlib import Path
from re import _parser

import pytest

import workbench

POSSESSIVE_GROUP = re.compile(r"\)[*+?]\+|\)\{[\d,]+\}\+")
SAFE_TO_REPEAT = {"ATOMIC_GROUP", "IN", "ANY", "LITERAL", "NOT_LITERAL"}


def is_unsafe(node):
    if isinstance(node, tuple) and node and node[0] is _parser.POSSESSIVE_REPEAT:
        repeated = node[1][2]
        if len(repeated) != 1 or repeated[0][0].name not in SAFE_TO_REPEAT:
            return True
    return isinstance(node, tuple | list | _parser.SubPattern) and any(map(is_unsafe, node))


def unsafe_lines(source):
    for node in ast.walk(ast.parse(source)) if POSSESSIVE_GROUP.search(source) else ():
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and POSSESSIVE_GROUP.search(node.value):
            with suppress(re.error):
                if is_unsafe(_parser.parse(node.value)):
                    yield node.lineno


@pytest.mark.parametrize(("source", "lines"), [("'x|(y(?:ab)*+)'", [1]), ("'(?>ab)*+c++'", [])])
def test_the_check_tells_the_two_apart(source, lines):
    assert list(unsafe_lines(source)) == lines


def test_no_pattern_repeats_a_plain_group_possessively():
    paths = Path(workbench.__file__).parent.rglob("*.py")
    assert [f"{path}:{line}" for path in paths for line in unsafe_lines(path.read_text(encoding="utf-8"))] == []
