"""Reads a template or a source file into its prompts. Nothing in the file is run or rendered."""

import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import PurePath

from workbench.core.errors import WorkbenchError
from workbench.files.json_text import decode
from workbench.files.templates import JAVASCRIPT, PYTHON, SUFFIXES, WITHOUT_READER, YAML
from workbench.files.templates.prompt import MARKER, SourcePrompt
from workbench.files.templates.text import Buffer, decoded_by_line
from workbench.files.templates.text_files import read_text_file

_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True, eq=False)
class SourceFile:
    name: str
    data: bytes
    suffix: str
    literal: bool
    """Its braces are read as text, and not as placeholders."""
    buffer: Buffer
    prompts: tuple[SourcePrompt, ...]

    @property
    def text(self) -> str:
        return decode(self.data)

    @property
    def longest_first(self) -> list[SourcePrompt]:
        return sorted(self.prompts, key=lambda prompt: -sum(len(each.text.string) for each in prompt.texts))

    def edited(self, text: str) -> "SourceFile":
        """Returns the file with other text in its buffer, in the same encoding and with the same line ends."""
        data = self.buffer.encode(text).encode(json.detect_encoding(self.data), "surrogatepass")
        return read_source(data, self.name, self.suffix, self.literal)

    def prompt(self, name: str) -> SourcePrompt:
        """Finds a prompt by its name or by its number, from 1."""
        for number, each in enumerate(self.prompts, 1):
            if name in (each.name, str(number)):
                return each
        raise WorkbenchError(f"there is no prompt called {name}: choose from {', '.join(p.name for p in self.prompts)}")


def read_source(data: bytes, name: str, suffix: str, literal: bool = False) -> SourceFile:
    """A suffix that names no format is read as one text with placeholders."""
    if suffix in WITHOUT_READER:
        raise WorkbenchError(
            f"the prompts in a .{suffix} file cannot be read. Save the prompt as .txt, or see what the program sends "
            "with `workbench run`"
        )
    text = decode(data)
    buffer = Buffer(text)
    if "\r" in text:
        # Python and the template engines read every line end as a line feed. A new line gets the commonest end.
        ((end, _),) = Counter(_LINE_END.findall(text)).most_common(1)
        buffer = decoded_by_line(text, lambda line: _LINE_END.sub("\n", line), lambda line: line.replace("\n", end))
    if suffix in PYTHON:
        from workbench.files.templates.python_files import read_python_file

        prompts = read_python_file(buffer, literal)
    elif suffix in JAVASCRIPT:
        from workbench.files.templates.javascript import read_javascript

        prompts = read_javascript(buffer, literal)
    elif suffix in (*YAML, "json"):
        from workbench.files.templates.data_files import read_data_file

        prompts = read_data_file(buffer, suffix == "json", literal)
    else:
        prompts = [read_text_file(buffer, PurePath(name).stem, suffix, literal)]
        has_tags = any(each.hole or not each.text for text in prompts[0].texts for each in text.text.pieces)
        if "\r" in text and suffix not in SUFFIXES and not has_tags and MARKER not in text:
            # A text with no placeholders is evidence, so its line ends stay as they are.
            buffer = Buffer(text)
            prompts = [read_text_file(buffer, prompts[0].name, suffix, literal=True)]
    return SourceFile(
        name, data, suffix, literal, buffer, _with_distinct_names([each for each in prompts if each.texts])
    )


def _with_distinct_names(prompts: list[SourcePrompt]) -> tuple[SourcePrompt, ...]:
    seen: Counter[str] = Counter()
    named = []
    for each in prompts:
        seen[each.name] += 1
        named.append(each if seen[each.name] == 1 else replace(each, name=f"{each.name}-{seen[each.name]}"))
    return tuple(named)
