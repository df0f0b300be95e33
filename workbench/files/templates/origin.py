"""Ties an opened layout to its place in a template or a source file, and says what was assumed in reading it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from workbench.cache.estimator import Estimator
from workbench.core.cause import Cause
from workbench.core.layout import Evidence, Layout, Variable, Workload
from workbench.core.source_line import SourceLine
from workbench.files.overrides import Overrides
from workbench.files.templates.as_layout import NamedPrompt
from workbench.files.templates.prompt import MARKER, SourcePrompt
from workbench.files.templates.source_file import SourceFile


@dataclass(frozen=True)
class TemplateOrigin:
    file: SourceFile
    name: str
    """This names one of the file's prompts."""
    overrides: Overrides
    measured: tuple[Variable, ...] = ()
    """A log's calls showed these variables."""
    causes: frozenset[Cause] = frozenset()
    """The log's calls of this prompt missed for these reasons, by their own fault."""
    workload: Workload | None = None
    """The figures of those calls, if the log is long enough to show a pace."""

    @property
    def prompt(self) -> SourcePrompt:
        return self.file.prompt(self.name)

    def layout(self, estimator: Estimator) -> Layout:
        layout = NamedPrompt(self.prompt).layout(estimator, self.overrides)
        seen = {each.name: each for each in self.measured}
        variables = tuple(seen.get(each.name, each) for each in layout.variables)
        layout = replace(layout, variables=variables, workload=self.workload)
        is_whole_file = [each.text.string for each in self.prompt.texts] == [self.file.buffer.text]
        return replace(layout, source=self.file.data) if is_whole_file and not layout.variables else layout

    def line_of(self, variable: str | None = None) -> SourceLine:
        """Returns the line at which a variable first stands, or else the line of the prompt."""
        names = NamedPrompt(self.prompt).names
        pieces = (piece for each in self.prompt.texts for piece in each.text.pieces)
        lines = (piece.line for piece in pieces if piece.hole and names[piece.hole] == variable)
        return SourceLine(self.file.name, next(lines, self.prompt.line))

    def notices(self, layout: Layout) -> Iterator[str]:
        prompt, request = self.prompt, layout.request
        target = f"{request.model_id} in {request.dialect.label}"
        if prompt.call is not None:
            yield f"Read the call at line {prompt.line}, for {target}."
        elif layout.variables or len(prompt.texts) > 1:
            yield f"Read as a template, for {target}."
        else:
            yield f"Read as a plain system prompt, for {target}."
        guessed = [each for each in layout.variables if each.evidence is Evidence.TEMPLATE]
        question = layout.outline.blocks[-1].text
        if guessed and not self.measured:
            yield "How often each variable changes is guessed from its name. A log of real calls would show it."
        elif names := ", ".join(f"“{each.name}”" for each in guessed if each.placeholder != question):
            yield f"The log does not show how often these change, so it is guessed from their names: {names}."
        pieces = [piece for each in prompt.texts for piece in each.text.pieces]
        unknown = [
            f"{each.hole.expression} (line {each.line})" for each in pieces if each.hole and each.hole.is_unknown
        ]
        if unknown := [*unknown, *(f"the call's {key}" for key in prompt.unknown)]:
            yield f"Unknown without running the program: {', '.join(unknown)}."
        if prompt.call is None and any(MARKER in each.text for each in pieces):
            yield f"The line {MARKER} is read as a breakpoint. It is one only if your code cuts the text there."
