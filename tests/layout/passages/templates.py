"""Builds a layout from a template, in which a variable's name begins with its rate, as in `{{user_name}}`."""

import re
from dataclasses import replace

from tests.layout.layouts import ROUTES, conversation
from workbench.core.layout import Generator, Note, Rate, Span, Variable

GENERATORS = {"call_time": Generator.CLOCK}


def template(system, turns=("Where is my order?",), route=ROUTES[0], marks=(), **values):
    """Each of `values` is a pair of samples."""
    layout, variables = conversation(route, system, turns, marks=marks), {}
    for index, block in enumerate(layout.outline.blocks):
        spans = [Span(*found.span(), found[1]) for found in re.finditer(r"\{\{(\w+)\}\}", block.text or "")]
        layout = layout.with_note(index, Note(spans=tuple(spans)))
        for *_, name in spans:
            samples = dict(zip("AB", values.get(name, (f"first {name}", f"second {name}")), strict=True))
            variables[name] = Variable(name, Rate(name.split("_")[0]), samples, GENERATORS.get(name))
    return replace(layout, variables=tuple(variables.values()))


def check_spans(layout):
    for index, block in enumerate(layout.outline.blocks):
        found = [(*each.span(), each[1]) for each in re.finditer(r"\{\{(\w+)\}\}", block.text or "")]
        assert list(layout.note(index).spans) == found
