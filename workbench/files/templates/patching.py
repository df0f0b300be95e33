"""Writes an edited layout back into the template or the source file that it came from.

The patched file is read again and compared with the layout, so a patch that says anything else is never given out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from workbench.cache.estimator import Estimator
from workbench.core.block import Kind, Role, Section
from workbench.core.errors import Refused, WorkbenchError
from workbench.core.layout import Evidence, Layout
from workbench.core.tree import JsonObject, get
from workbench.dialects.registry import FORMATS
from workbench.dialects.render import fill, sample_values
from workbench.files.templates import JAVASCRIPT
from workbench.files.templates.alignment import changes, shared_length
from workbench.files.templates.as_layout import NAMED_HOLE, NamedPrompt, named_hole
from workbench.files.templates.breakpoint_code import call_splices, into_input, splitter, with_splitter
from workbench.files.templates.origin import TemplateOrigin
from workbench.files.templates.prompt import MARKER, SPLITTER, PromptText, SourcePrompt
from workbench.files.templates.source_file import SourceFile
from workbench.files.templates.splices import Splice, Splicer, spliced
from workbench.files.templates.text import HOLE, Hole

_OTHER_USES = (
    f"Other code in the file uses the same text, and gets the line {MARKER} with it."
    f" Send {SPLITTER}(text) there too, or take the line out there."
)


class Step(NamedTuple):
    """The user must still do this, because the file cannot hold it."""

    sentence: str
    code: str = ""


@dataclass(frozen=True)
class Patch:
    origin: TemplateOrigin
    layout: Layout
    """The patched file opens as this."""
    steps: tuple[Step, ...] = ()


class _SentText(NamedTuple):
    role: Role
    text: str
    marker: JsonObject | None


def patch(estimator: Estimator, origin: TemplateOrigin, edited: Layout) -> Patch:
    """Raises `Refused`, with the line and the reason, if the edit cannot be written safely."""
    named, original = NamedPrompt(origin.prompt), origin.layout(estimator)
    if named.prompt.call is not None and edited.request.dialect is not original.request.dialect:
        raise Refused(f"the file calls {original.request.dialect.label}, and a patch cannot change its SDK")
    old_blocks, new_blocks = _blocks(original, named), _blocks(edited, named)
    steps = _other_changes(original, edited)
    if old_blocks == new_blocks:
        return Patch(origin, original, tuple(steps))
    writer = _PatchWriter(origin.file, named, edited, _shared_out(named, new_blocks))
    try:
        patched = writer.patched(late=False)
    except Refused:
        patched = writer.patched(late=True)
    after = replace(origin, file=patched)
    return Patch(after, after.layout(estimator), (*writer.steps, *steps))


def _blocks(layout: Layout, named: NamedPrompt) -> list[_SentText]:
    """Returns the blocks of text. A variable that the user made of the file's own text is that text again."""
    values, own = sample_values(layout), set(named.names.values())
    for variable in layout.variables:
        if variable.name in own:
            values[variable.name] = named_hole(variable.name)
        elif variable.evidence in (Evidence.TEMPLATE, Evidence.CALLS):
            raise Refused(f"the file has no placeholder called {variable.name}: give the variable its old name")
    outline, found = layout.outline, []
    for index, block in enumerate(outline.blocks):
        if block.kind is Kind.TEXT and block.text and block.text.strip():
            group = outline.group_path(index)
            marker = {each.key: get(outline.request.body, group + each.path) for each in block.markers}
            found.append(_SentText(block.role, fill(block.text, layout.note(index).spans, values), marker or None))
    return found


def _other_changes(original: Layout, edited: Layout) -> list[Step]:
    def others(layout: Layout) -> dict[str, object]:
        body, blocks = layout.request.body, layout.outline.blocks
        prompt_keys = {path[0] for path in FORMATS[layout.request.dialect].prompt_paths(body)}
        tools = [each.value for each in blocks if each.section is Section.TOOLS]
        rest = [each.value for each in blocks if each.kind is not Kind.TEXT and each.section is not Section.TOOLS]
        return {**{key: body[key] for key in body.keys() - prompt_keys}, "tools": tools, "other blocks": rest}

    if edited.request.dialect is not original.request.dialect:
        return []
    old, new = others(original), others(edited)
    differing = sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))
    return [
        Step(f"The patch does not hold the change to {key}. Make it where the request is built.") for key in differing
    ]


def _shared_out(named: NamedPrompt, blocks: Sequence[_SentText]) -> list[tuple[PromptText, list[_SentText]]]:
    """Gives each of the file's texts the edited blocks that it should hold, in their new order."""
    texts = [each for each in named.prompt.texts if each.text.string.strip()]
    old_turns = [list(run) for _, run in groupby(texts, lambda each: each.role)]
    new_turns = [list(run) for _, run in groupby(blocks, lambda each: each.role)]
    if [turn[0].role for turn in old_turns] != [turn[0].role for turn in new_turns]:
        raise Refused("a message was added, removed or given another role, and a patch only moves and edits text")
    shares = []
    for old, new in zip(old_turns, new_turns, strict=True):
        # A text goes where most of it is found. Any other block joins the text ahead of it.
        homes = {
            max(range(len(new)), key=lambda index: shared_length(named.texts[each].string, new[index].text)): each
            for each in old
        }
        if len(homes) < len(old):
            raise Refused(f"the blocks at line {old[0].text.line_at(0)} would have to be merged")
        starts = [0, *sorted(homes)[1:], len(new)]
        shares += [(homes[home], new[starts[n] : starts[n + 1]]) for n, home in enumerate(sorted(homes))]
    return shares


class _PatchWriter:
    def __init__(
        self, file: SourceFile, named: NamedPrompt, edited: Layout, shares: list[tuple[PromptText, list[_SentText]]]
    ) -> None:
        self._file, self._named, self._dialect = file, named, edited.request.dialect
        self._texts = [text for text, _ in shares]
        self._wanted: list[str] = []
        self._call_splices: list[Splice] = []
        self._splitter = ""
        self._markers: dict[PromptText, JsonObject] = {}
        """The splitter must put these keys on the blocks of these texts."""
        self._into_input: PromptText | None = None
        self.steps: list[Step] = []
        marked = [(text, block) for text, blocks in shares for block in blocks if block.marker]
        system = [(text, blocks[-1]) for text, blocks in shares if text.role is Role.SYSTEM]
        # A template with no marker line is taken to be cached to the end of its system prompt.
        self._needs_no_marker = named.prompt.call is None and marked == system[-1:]
        for text, blocks in shares:
            self._add(text, blocks)

    def _add(self, text: PromptText, blocks: list[_SentText]) -> None:
        old, is_inside = self._named.texts[text].string, any(each.marker for each in blocks[:-1])
        if is_inside and self._named.prompt.call is None and not old.rstrip().endswith(MARKER):
            # A breakpoint behind the placeholders would cache text of unknown size, so it gets no line.
            blocks = [*blocks[:-1], blocks[-1]._replace(marker=None)]
        marked = [each for each in blocks if each.marker]
        uses_lines = is_inside or not (text.argument or self._needs_no_marker)
        is_unchanged = [(each.text, each.marker) for each in blocks] == self._named.blocks(text)
        if is_unchanged and (self._named.prompt.call is not None or MARKER in old):
            self._wanted.append(old)
            return
        self._wanted.append(_joined(blocks, old, uses_lines))
        marker, splits = marked[0].marker if marked else None, len(marked) if uses_lines else 0
        if text.argument:
            self._call_splices += call_splices(text.argument, self._dialect, text.role, splits, marker)
            if splits and marker:
                self._splitter, self._markers[text] = splitter(self._dialect, text.role, marker), marker
            if text.instructions and marker:
                self._into_input = text
        elif marker and self._named.prompt.call is not None:
            raise Refused(f"the call at line {self._named.prompt.line} has no place for a breakpoint in this text")
        elif marker and splits > old.count(MARKER):
            is_javascript = self._file.suffix in JAVASCRIPT
            code = splitter(self._dialect, text.role, marker, splits, is_javascript)
            call = f"{'cacheBlocks' if is_javascript else SPLITTER}(text)"
            sentence = (
                f"Your code must cut the filled-in {text.role} prompt at the line {MARKER}. Send {call} in its place."
            )
            self.steps.append(Step(sentence, code))

    def patched(self, late: bool) -> SourceFile:
        named, source = self._named, self._file.buffer.text
        old = [named.texts[each] for each in self._texts]
        splicer = Splicer(old, {name: hole for hole, name in named.names.items()}, late)
        splices = splicer.splices(changes([each.string for each in old], self._wanted))
        # What closes an argument follows any text that is added at the argument's end.
        splices = self._reordered([*splices, *self._call_splices])
        if (moved := self._into_input) and moved.argument and moved.instructions:
            splices = into_input(source, moved.argument, moved.instructions, splices)
        text = spliced(source, splices)
        try:
            patched = self._file.edited(with_splitter(text, self._splitter) if self._splitter else text)
            is_right = self._is_as_wanted(NamedPrompt(patched.prompt(named.prompt.name)))
        except (WorkbenchError, SyntaxError):
            is_right = False
        if not is_right:
            raise Refused(f"the way that line {named.prompt.line} builds its prompt cannot be rewritten safely")
        return self._with_other_uses(patched) if self._splitter else patched

    def _is_as_wanted(self, again: NamedPrompt) -> bool:
        found = [each for each in again.prompt.texts if each.text.string.strip()]
        if [_gist(again.texts[each].string) for each in found] != [_gist(each) for each in self._wanted]:
            return False
        holes = {name: hole for hole, name in self._named.names.items()}
        for old, wanted, new in zip(self._texts, self._wanted, found, strict=True):
            # A file has one splitter, which may have been written for another provider.
            if old in self._markers and not (new.argument and new.argument.marker == self._markers[old]):
                return False
            # Fields that are filled by position would swap their values.
            if not all(map(_is_same_value, map(holes.__getitem__, NAMED_HOLE.findall(wanted)), new.text.holes)):
                return False
        return True

    def _with_other_uses(self, patched: SourceFile) -> SourceFile:
        """Other code that uses the same string gets its marker line too, and must not send that to a model."""
        own, splices, is_left = patched.prompt(self._named.prompt.name), [], False
        others = [each for each in patched.prompts if each is not own and each.call is not None]
        for text in own.texts:
            for piece in (each for each in text.text.pieces if MARKER in each.text and each.spelling.other_uses):
                users = [(each, found) for each in others for found in _texts_with(each, piece.line)]
                for prompt, user in users:
                    if prompt.dialect is not own.dialect or user.instructions or not (user.argument and text.argument):
                        raise Refused(f"the call at line {prompt.line} sends the same text, and cannot be cut with it")
                    cut = text.argument
                    splices += call_splices(user.argument, self._dialect, user.role, cut.splits, cut.marker)
                is_left |= len(users) < piece.spelling.other_uses
        if is_left:
            self.steps.append(Step(_OTHER_USES))
        return patched.edited(spliced(patched.buffer.text, set(splices))) if splices else patched

    def _reordered(self, splices: list[Splice]) -> list[Splice]:
        """Swaps the blocks or the messages of a list that change places, each with the splices inside it."""
        in_file = sorted(self._texts, key=self._named.prompt.texts.index)
        moved = []
        for old, new in zip(in_file, self._texts, strict=True):
            if old is new:
                continue
            if not (old.place and new.place and old.place.list_start == new.place.list_start):
                lines = f"{old.text.line_at(0)} and {new.text.line_at(0)}"
                raise Refused(f"the texts at lines {lines} must change places, but they are not in one list")
            _, start, end = new.place
            inside = [each for each in splices if start <= each.start and each.end <= end]
            splices = [each for each in splices if each not in inside]
            moved.append(Splice(old.place.start, old.place.end, spliced(self._file.buffer.text, inside, start, end)))
        return [*splices, *moved]


def _texts_with(prompt: SourcePrompt, marker_line: int) -> list[PromptText]:
    return [
        text
        for text in prompt.texts
        if any(MARKER in piece.text and piece.line == marker_line for piece in text.text.pieces)
    ]


def _is_same_value(old: Hole, new: Hole) -> bool:
    """A field of `format` is known by its own name, and also by the expression that fills it."""
    return not {old.expression, *old.depends_on[:1]}.isdisjoint({new.expression, *new.depends_on[:1]})


def _joined(blocks: Sequence[_SentText], old: str, uses_lines: bool) -> str:
    """Returns the blocks as one text, with the space at each end that the file's own text has."""
    text = ""
    for block in blocks:
        part = block.text.replace(MARKER, "")
        is_parted = not text or text.endswith("\n") or part.startswith("\n") or text[-40:] + part[:40] in old
        text += part if is_parted else ("\n" if text.endswith(MARKER) else "\n\n") + part
        if block.marker and uses_lines:
            text += MARKER if text.endswith("\n") else f"\n{MARKER}"
    if text.strip() == old.strip():
        return text if len(blocks) == 1 else old
    return old[: len(old) - len(old.lstrip("\n"))] + text.strip("\n").rstrip() + old[len(old.rstrip()) :]


def _gist(text: str) -> list[str]:
    """Returns the lines that hold text. A hole's name is left out, since it may be another in another string."""
    return [line.rstrip() for line in NAMED_HOLE.sub(HOLE, text).split("\n") if line.strip()]
