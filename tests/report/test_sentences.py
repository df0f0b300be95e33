from enum import Enum
from importlib import import_module
from pkgutil import iter_modules

from workbench.core.errors import Refused
from workbench.core.remark import Remark
from workbench.dialects.rejection_kinds import RejectionKind
from workbench.report import sentences


def test_every_kind_of_remark_has_a_sentence():
    tables = [import_module(f"{sentences.__name__}.{each.name}") for each in iter_modules(sentences.__path__)]
    known = {kind for table in tables for kind in table.SENTENCES}
    assert [kind for family in {type(kind) for kind in known} for kind in family if kind not in known] == []


def test_a_template_styles_its_facts_and_leaves_braces_in_them_alone(monkeypatch):
    kinds = Enum("kinds", "OUTER INNER")
    table = {kinds.OUTER: "{inner:capitalised} in {calls:plural call}: {size:estimate}.", kinds.INNER: "the {name}"}
    monkeypatch.setattr(sentences, "sentence_for", table.get)
    remark = Remark(kinds.OUTER, inner=Remark(kinds.INNER, name="{size}"), calls=1200, size=4096)
    assert sentences.words(remark) == "The {size} in 1,200 calls: ≈4,096."


def test_an_error_that_holds_a_remark_is_put_into_words_and_keeps_its_type():
    error = sentences.worded(Refused(Remark(RejectionKind.ON_THINKING)))
    assert (type(error), str(error)) == (Refused, "A breakpoint cannot go on a thinking block")
    assert str(sentences.worded(Refused("no {such} block"))) == "no {such} block"
