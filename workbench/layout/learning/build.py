"""Writes an inferred prompt as a layout: one real call, with placeholders where the calls differ."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from string import ascii_uppercase

from workbench.core.block import Block, Outline, Role, Section
from workbench.core.layout import Evidence, Layout, Rate, Span, Variable
from workbench.core.remark import Remark
from workbench.dialects.block_edits import add_text
from workbench.dialects.render import with_texts
from workbench.dialects.splice import Slot
from workbench.inference.messages import question_among
from workbench.inference.prompts import InferredPrompt, is_template_text
from workbench.inference.rates import Timeline, rate_of, rates_of
from workbench.inference.template import Column, fit
from workbench.layout.learning.blocks import BlockTemplate, block_templates
from workbench.layout.learning.names import name_by_content, unused, variable_name

_SAMPLES = 3
# The heading that a value stands under is looked for behind this many other values.
_BLANKS_BACK = 4


class Learned(Enum):
    """The kinds of remark about what calls showed. The words are in `workbench.report.sentences.layout_learning`."""

    NO_REQUESTS = auto()
    ONE_CALL = auto()
    FEW_CALLS = auto()
    LEFT_OUT = auto()
    EDITED = auto()
    TOOLS_VARY = auto()
    SETTING = auto()


class LayoutBuilder:
    """Builds on the request of the prompt's call number `shown`, which becomes the first sample."""

    def __init__(self, prompt: InferredPrompt, timeline: Timeline, shown: int, outline: Outline) -> None:
        self._prompt, self._timeline, self._shown = prompt, timeline, shown
        self._templates: dict[int, BlockTemplate] = {}
        self.layout = Layout.of(outline)
        self.columns: dict[str, Column] = {}
        self.remarks: list[Remark] = []
        messages = [at for at, group in enumerate(outline.groups) if group.section is Section.MESSAGES]
        ids = [self.layout.ids[outline.group_starts[at] : outline.group_starts[at + 1]] for at in messages]
        self.conversation = frozenset(each for at in prompt.turns(prompt.calls[shown]) for each in ids[at])
        system = [self.layout.ids[index] for index in outline.section(Section.SYSTEM)]
        places = [system, *ids[: len(prompt.opening)], *(ids[-1:] if prompt.closing else [])]
        self._read_tools()
        rows = [[(fitted, fitted.values[part.text]) for fitted, part in prompt.parts(call)] for call in prompt.calls]
        for block_ids, part in zip(places, zip(*rows, strict=True), strict=True):
            self._place(block_ids, block_templates(part[0][0].template, [values for _, values in part]))
        # The message with which a conversation's first call ends holds the question, if a template writes it.
        is_asked = prompt.closing or (prompt.opening and not all(map(prompt.turns, prompt.calls)))
        asked = [self._templates[each] for each in places[-1] if each in self._templates] if is_asked else []
        self._question = question_among([column for each in asked for column in each.columns])
        self._write_placeholders()

    def _place(self, block_ids: Sequence[int], templates: Sequence[BlockTemplate]) -> None:
        """Gives each template its block, and adds the blocks that only other calls have."""
        indexes = [self.layout.ids.index(each) for each in block_ids]
        section = self.layout.outline.blocks[indexes[0]].section if indexes else Section.SYSTEM
        role = self.layout.outline.blocks[indexes[0]].role if indexes else Role.SYSTEM
        waiting = [self.layout.ids[index] for index in indexes if is_template_text(self.layout.outline.blocks[index])]
        missing = len(templates) - len(waiting)
        start = index = indexes[0] if indexes else self.layout.outline.section(section).start
        for template in templates:
            if missing and (template.is_empty_in(self._shown) or not waiting):
                self.layout = add_text(self.layout, Slot(section, index), "…", role, join=index > start)
                missing -= 1
            else:
                index = self.layout.ids.index(waiting.pop(0))
            self._templates[self.layout.ids[index]] = template
            index += 1

    def _read_tools(self) -> None:
        calls = self._prompt.calls
        lists = {id(call.tools): call.tools for call in calls}
        if len(lists) == 1:
            return
        keys = [id(call.tools) for call in calls]
        by_name = {key: {tool.name: tool for tool in tools} for key, tools in lists.items()}
        everywhere = frozenset.intersection(*{call.tool_names for call in calls})
        orders = {key: tuple(name for name in tools if name in everywhere) for key, tools in by_name.items()}
        self.layout = replace(self.layout, tool_order=self._rate([orders[key] for key in keys]))
        varying = set().union(*by_name.values()) - everywhere
        for index, tool in enumerate(calls[self._shown].tools):
            versions = {key: tools.get(tool.name) for key, tools in by_name.items()}
            digests = {key: version and version.digest for key, version in versions.items()}
            if len(set(digests.values())) == 1:
                continue
            texts = {key: version.text for key, version in versions.items() if version and version.text is not None}
            if len(texts) == len(lists) and len({_without_text(each) for each in versions.values() if each}) == 1:
                template, values = fit(texts.values())
                if len(values) == len(set(texts.values())):
                    columns = list(zip(*[values[texts[key]] for key in keys], strict=True))
                    self._templates[self.layout.ids[index]] = BlockTemplate(list(template.fixed), columns)
                    continue
            varying.add(tool.name)
            if (rate := self._rate([digests[key] for key in keys])) is not Rate.NEVER:
                self.layout = self.layout.with_note(index, replace(self.layout.note(index), changes=rate))
        if varying:
            self.remarks.append(Remark(Learned.TOOLS_VARY, names=tuple(sorted(varying))))

    def _rate(self, values: Sequence[Hashable]) -> Rate:
        return rate_of(values, self._timeline)

    def _write_placeholders(self) -> None:
        layout, texts = self.layout, {}
        names, rates = self._names()
        for block_id, template in self._templates.items():
            text, spans = template.fixed[0], []
            for column, piece in zip(template.columns, template.fixed[1:], strict=True):
                placeholder = Variable(names[column]).placeholder
                spans.append(Span(len(text), len(text) + len(placeholder), names[column]))
                text += placeholder + piece
            index = layout.ids.index(block_id)
            if text != layout.outline.blocks[index].text or spans:
                texts[index] = text
                layout = layout.with_note(index, replace(layout.note(index), spans=tuple(spans)))
        self.columns = {name: column for column, name in names.items()}
        samples = dict(zip(ascii_uppercase, self._sample_calls(rates), strict=False))
        variables = []
        for column, name in names.items():
            # Text that was edited stays as the shown call has it.
            stays = rates[column] is Rate.NEVER
            values = {sample: column[self._shown if stays else call] for sample, call in samples.items()}
            variables.append(Variable(name, rates[column], values, None, Evidence.CALLS, len(set(column))))
            if stays:
                call = next(at for at, value in enumerate(column) if value != column[0])
                self.remarks.append(Remark(Learned.EDITED, name=name, call=self._prompt.calls[call].number))
        layout = replace(layout, outline=with_texts(layout.outline, texts), variables=tuple(variables))
        self.layout = replace(layout, samples=tuple(samples)) if len(samples) > 1 else layout

    def _names(self) -> tuple[dict[Column, str], dict[Column, Rate]]:
        """Names the columns in cache order. Blanks that always hold the same text are one variable."""
        suggested = defaultdict[Column, list[str]](list)
        neighbours: dict[Column, set[Column]] = {}
        for block_id in self.layout.ids:
            fixed, columns = template = self._templates.get(block_id) or BlockTemplate([], [])
            for paragraph in map(set, template.paragraphs()):
                neighbours |= {column: neighbours.get(column, paragraph) & paragraph for column in paragraph}
            for at, column in enumerate(columns):
                above = "…".join(fixed[max(0, at - _BLANKS_BACK) : at])
                values = list(dict.fromkeys(column))
                suggested[column].append(variable_name(fixed[at], fixed[at + 1], values, above))
        names: dict[Column, str] = {}
        rates = rates_of(suggested, neighbours, self._timeline)
        if (question := self._question) and rates[question] in (Rate.USER, Rate.TENANT):
            # Users who ask the same stock question are no tenant.
            continues = len(set(self._timeline.conversations)) < len(question)
            rates[question] = Rate.CONVERSATION if continues and not self._prompt.closing else Rate.CALL
        for column, choices in suggested.items():
            # A label such as `customer_name` says more than a word that happens to stand beside another use.
            name = next((each for each in choices if each.endswith("_name")), "") or next(filter(None, choices), "")
            if not name or rates[column] is Rate.NEVER:
                name = "question" if column == question else name_by_content(column, rates[column])
            names[column] = unused(name, set(names.values()))
        return names, rates

    def _sample_calls(self, rates: dict[Column, Rate]) -> Iterator[int]:
        """Yields the shown call, and then those with most values that are new, such as a second user's."""
        chosen = [self._shown]
        columns = [column for column, rate in rates.items() if rate is not Rate.NEVER]
        yield self._shown
        while len(chosen) < _SAMPLES:
            news = [0] * len(self._prompt.calls)
            for column in columns:
                seen = {column[call] for call in chosen}
                news = [count + (value not in seen) for count, value in zip(news, column, strict=True)]
            if not max(news):
                return
            chosen.append(news.index(max(news)))
            yield chosen[-1]


def _without_text(tool: Block) -> str:
    return repr([(field.name, field.value) for field in tool.fields if field.path != tool.text_path])
