"""Edits a layout's variables and samples. Each edit returns a new layout, or raises `Refused` with the reason."""

import re
from dataclasses import replace
from itertools import chain, count
from string import ascii_uppercase

from workbench.cache.estimator import Estimator
from workbench.core.errors import Refused
from workbench.core.layout import Generator, Layout, Rate, Variable, Workload
from workbench.core.patterns import compiled
from workbench.diagnose.volatile import VolatileKind, find_volatile, kind_of_value, next_value
from workbench.dialects.render import generate, sample_values
from workbench.dialects.text_edits import replace_text
from workbench.layout.next_call import ChangeBasis, next_call

_NAMES = {VolatileKind.CLOCK: "now", VolatileKind.DATE: "today", VolatileKind.NUMBER: "number"}
_GENERATORS = {VolatileKind.CLOCK: Generator.CLOCK, VolatileKind.DATE: Generator.DATE}
_LABEL = compiled(r"([^\W\d]\w*(?: \w+)?)[\"'*]*\s*[:：=>]\W*$")


def suggest_name(layout: Layout, index: int, start: int, end: int) -> str:
    """Returns an unused name, after the kind of value or else the label ahead of it."""
    text, kind = layout.outline.blocks[index].text or "", _kind(layout, index, start, end)
    label = _LABEL.search(text[max(0, start - 40) : start])
    if kind:
        stem = _NAMES.get(kind, kind.lower())
    else:
        stem = label[1].lower() if label else "question" if index in layout.outline.final_turn else "text"
    return unused_name(layout, stem)


def unused_name(layout: Layout, label: str) -> str:
    """Returns a name for a new variable, made of the label's words."""
    stem = "_".join(re.findall(r"[^\W\d_]\w*", label.lower())[:3])
    stem = stem if stem.isidentifier() else "text"
    return next(name for name in (stem if n == 1 else f"{stem}_{n}" for n in count(1)) if not layout.variable(name))


def make_variable(layout: Layout, index: int, start: int, end: int, name: str) -> Layout:
    """Replaces the text with a variable, whose first sample keeps it. A name that is in use puts that variable here."""
    _check_name(name)
    note, text = layout.note(index), layout.outline.blocks[index].text or ""
    if note.file:
        raise Refused(f"This block follows {note.file}: stop following it to make a variable in it")
    if any(span.start < end and start < span.end for span in note.spans):
        raise Refused("The selection already has a variable in it")
    variable = layout.variable(name) or _new_variable(layout, name, text[start:end], _kind(layout, index, start, end))
    return replace_text(_with_variable(layout, variable), index, start, end, variable.placeholder, name)


def detected_as_variables(estimator: Estimator, layout: Layout) -> Layout:
    """Makes a variable of each clock, date and id that is taken to change. Every render stays as it was."""
    found = [
        each for each in next_call(estimator, layout).sources if each.basis is ChangeBasis.DETECTED and not each.path
    ]
    names: dict[str, str] = {}
    # The values are replaced from the end, so that the spans still to come stay where they are.
    for source in sorted(found, key=lambda each: (each.index, each.span), reverse=True):
        if source.span and not layout.note(source.index).file:
            value = (layout.outline.blocks[source.index].text or "")[slice(*source.span)]
            name = names.setdefault(value, suggest_name(layout, source.index, *source.span))
            layout = make_variable(layout, source.index, *source.span, name)
            layout = _with_variable(layout, Variable(name, source.rate, dict.fromkeys(layout.samples, value)))
    return layout


def rename_variable(layout: Layout, old: str, new: str) -> Layout:
    variable = _existing(layout, old)
    if new == old:
        return layout
    _check_name(new)
    if layout.variable(new):
        raise Refused(f"There is already a variable called {new}")
    renamed = replace(variable, name=new)
    variables = tuple(renamed if each is variable else each for each in layout.variables)
    layout = _rewritten(replace(layout, variables=variables), old, renamed.placeholder, new)
    return replace(layout, workload=layout.workload and _renamed_in_calls(layout.workload, old, new))


def _renamed_in_calls(workload: Workload, old: str, new: str) -> Workload:
    learned = workload.learned
    if not learned or not learned.variable(old):
        return workload
    if learned.variable(new):
        raise Refused(f"The calls had a variable called {new}: choose another name")
    calls = tuple(
        call._replace(values={new if name == old else name: value for name, value in call.values.items()})
        for call in workload.calls
    )
    return replace(workload, calls=calls, learned=rename_variable(learned, old, new))


def remove_variable(layout: Layout, name: str, sample: str | None = None) -> Layout:
    """Leaves the variable's value in `sample`, or else in the first sample, as plain text."""
    variable = _existing(layout, name)
    plain = _rewritten(layout, name, sample_values(layout, sample)[name], None)
    return replace(plain, variables=tuple(each for each in layout.variables if each is not variable))


def set_rate(layout: Layout, name: str, rate: Rate) -> Layout:
    return _with_variable(layout, replace(_existing(layout, name), rate=rate))


def set_generator(layout: Layout, name: str, generator: Generator | None) -> Layout:
    """Values that were typed stay. If the first sample had only a generated one, it keeps that."""
    variable = _existing(layout, name)
    kept = {} if generator else {layout.samples[0]: sample_values(layout)[name]}
    return _with_variable(layout, replace(variable, generator=generator, values={**kept, **variable.values}))


def set_sample_value(layout: Layout, name: str, sample: str, value: str | None) -> Layout:
    """If `value` is None, the sample falls back on the generator or on the first sample."""
    variable = _existing(layout, name)
    _check_sample(layout, sample)
    values = {each: text for each, text in {**variable.values, sample: value}.items() if text is not None}
    return _with_variable(layout, replace(variable, values=values))


def _kind(layout: Layout, index: int, start: int, end: int) -> VolatileKind | None:
    text = layout.outline.blocks[index].text or ""
    detected = (each.kind for each in find_volatile(text) if (each.start, each.end) == (start, end))
    return next(detected, None) or kind_of_value(text[start:end])


def _new_variable(layout: Layout, name: str, value: str, kind: VolatileKind | None) -> Variable:
    values = {layout.samples[0]: value}
    if kind is None:
        return Variable(name, Rate.CALL, values)
    generator = Generator.UUID if kind_of_value(value) is VolatileKind.UUID else _GENERATORS.get(kind)
    # A generator knows one spelling. A value that is spelled otherwise gets a second sample in its own spelling.
    if not generator or (generator is not Generator.UUID and _shape(generate(generator, name, 0)) != _shape(value)):
        values.update(dict.fromkeys(layout.samples[1:2], next_value(value, kind)))
    return Variable(name, kind.rate, values, generator)


def _shape(value: str) -> str:
    return re.sub(r"\d", "0", value)


def _check_name(name: str) -> None:
    if not name.isidentifier():
        raise Refused("A variable's name takes letters, digits and _, and does not start with a digit")


def _existing(layout: Layout, name: str) -> Variable:
    if variable := layout.variable(name):
        return variable
    raise Refused(f"There is no variable called {name}")


def _with_variable(layout: Layout, variable: Variable) -> Layout:
    by_name = {each.name: each for each in (*layout.variables, variable)}
    return replace(layout, variables=tuple(by_name.values()))


def _rewritten(layout: Layout, name: str, text: str, variable: str | None) -> Layout:
    """Puts `text` wherever the variable `name` stands, as the variable `variable` or else as plain text."""
    for block_id, note in list(layout.notes.items()):
        for span in reversed([span for span in note.spans if span.variable == name]):
            if note.file:
                raise Refused(f"{name} stands in a block that follows {note.file}: change it in that file first")
            layout = replace_text(layout, layout.ids.index(block_id), span.start, span.end, text, variable)
    return layout


def add_sample(layout: Layout, name: str | None = None) -> Layout:
    if name is None:
        names = chain(ascii_uppercase, (f"Sample {number}" for number in count(len(ascii_uppercase) + 1)))
        name = next(each for each in names if each not in layout.samples)
    return replace(layout, samples=(*layout.samples, _unused_sample_name(layout, name)))


def rename_sample(layout: Layout, old: str, new: str) -> Layout:
    _check_sample(layout, old)
    if new.strip() == old:
        return layout
    names = {old: _unused_sample_name(layout, new)}
    variables = tuple(
        replace(each, values={names.get(sample, sample): value for sample, value in each.values.items()})
        for each in layout.variables
    )
    return replace(layout, samples=tuple(names.get(each, each) for each in layout.samples), variables=variables)


def remove_sample(layout: Layout, name: str) -> Layout:
    """Values that other samples borrowed from this one pass to the new first sample."""
    _check_sample(layout, name)
    samples = tuple(each for each in layout.samples if each != name)
    if not samples:
        raise Refused("A layout needs at least one sample")
    first, variables = sample_values(layout, samples[0]), []
    for each in layout.variables:
        borrowed = {} if each.generator else {samples[0]: first[each.name]}
        values = {sample: value for sample, value in {**borrowed, **each.values}.items() if sample != name}
        variables.append(replace(each, values=values))
    return replace(layout, samples=samples, variables=tuple(variables))


def _unused_sample_name(layout: Layout, name: str) -> str:
    if not (name := name.strip()):
        raise Refused("A sample needs a name")
    if name in layout.samples:
        raise Refused(f"There is already a sample called {name}")
    return name


def _check_sample(layout: Layout, name: str) -> None:
    if name not in layout.samples:
        raise Refused(f"There is no sample called {name}")
