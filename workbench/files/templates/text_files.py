"""Reads a file that is one template: text or Markdown, Jinja, Handlebars, or a `.prompty` or `.prompt` file."""

import re
from dataclasses import replace

from workbench.core.block import Role
from workbench.core.tree import JsonObject, get
from workbench.files.fence import whole_fence
from workbench.files.templates import HANDLEBARS, JINJA, WITH_ROLES
from workbench.files.templates.engines import Engine, read_template
from workbench.files.templates.prompt import ROLES, PromptText, SourcePrompt
from workbench.files.templates.text import Buffer, SourcePiece, Text

_ENGINES = dict.fromkeys(JINJA, Engine.JINJA) | dict.fromkeys(HANDLEBARS, Engine.HANDLEBARS)
_FRONT_MATTER = re.compile(r"(?>#[^\n]*+\n|\s)*+---[ \t]*+\n(.*?)^---[ \t]*+(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_ROLE_LINE = re.compile(
    r"^[ \t#]*+(system|developer|user|assistant)(?:\[[^\n]*\])?[ \t]*+:[ \t]*+(?:\n|\Z)", re.I | re.M
)
_ROLE_TAG = re.compile(r"""role\s+["'](\w+)["']""")
_TURNS = re.compile(
    r"^[ \t]*+(?:\{\{[^{}]*role\s*\}\}|user|assistant)[ \t]*+:[ \t]*+$|\{\{\s*+(?:role\b|history\s*\}\})", re.I | re.M
)
_MODEL_PATHS = ("model", "model.id", "model.configuration.name", "model.parameters.model", "model.configuration.model")


def read_text_file(buffer: Buffer, name: str, suffix: str, literal: bool) -> SourcePrompt:
    settings, start = _front_matter(buffer, suffix)
    fence = whole_fence(buffer.text)
    text = Text.of(buffer).slice(*(fence[1:] if fence else (start, len(buffer.text))))
    if not literal:
        text = read_template(text, _ENGINES.get(suffix))
    if suffix not in WITH_ROLES:
        texts = [PromptText(Role.SYSTEM, text)]
    else:
        texts = _messages(text, Role.USER if suffix == "prompt" and start else Role.SYSTEM)
    models = (get(settings, tuple(path.split("."))) for path in _MODEL_PATHS)
    model = next((each for each in models if isinstance(each, str) and "$" not in each), None)
    if model and suffix == "prompt":
        # Dotprompt puts the name of a plugin ahead of the model's, as in googleai/gemini-2.5-flash.
        model = model.partition("/")[2] or model
    return SourcePrompt(name, buffer.line(start), tuple(texts), model, _samples(settings))


def _front_matter(buffer: Buffer, suffix: str) -> tuple[JsonObject, int]:
    """Returns the settings and where the prompt starts. In other files, it is front matter only if it names a model."""
    found = _FRONT_MATTER.match(buffer.text)
    if not found or not (suffix in WITH_ROLES or re.search(r"^model:", found[1], re.MULTILINE)):
        return {}, 0
    from workbench.files.templates.data_files import load_yaml

    settings = load_yaml("\n" * (buffer.line(found.start(1)) - 1) + found[1])
    return settings if isinstance(settings, dict) else {}, found.end()


def _samples(settings: JsonObject) -> JsonObject:
    inputs = settings.get("inputs")
    declared = inputs.items() if isinstance(inputs, dict) else ()
    samples = {name: get(each, ("sample",)) or get(each, ("default",)) for name, each in declared}
    for given in (get(settings, ("input", "default")), settings.get("sample")):
        samples |= given if isinstance(given, dict) else {}
    return samples


def _messages(text: Text, role: Role) -> list[PromptText]:
    """Cuts the text at its roles. A loop that writes turns is a message of its own, so that nothing moves past it."""
    cuts: list[tuple[int, int, Role | SourcePiece]] = [
        (*found.span(), ROLES[found[1].lower()]) for found in _ROLE_LINE.finditer(text.string)
    ]
    for start, piece in zip(text.starts, text.pieces, strict=False):
        if piece.hole and (found := _ROLE_TAG.fullmatch(piece.hole.expression)):
            cuts.append((start, start + 1, ROLES.get(found[1], Role.USER)))
        elif piece.hole and _TURNS.search(piece.raw):
            cuts.append((start, start + 1, piece))
    messages, position = [], 0
    for start, end, cut in sorted(cuts, key=lambda each: each[0]):
        messages.append(PromptText(role, text.slice(position, start, True).stripped()))
        if isinstance(cut, SourcePiece) and cut.hole:
            messages.append(PromptText(Role.USER, Text((replace(cut, hole=replace(cut.hole, spellings={})),))))
        position, role = end, cut if isinstance(cut, Role) else Role.USER
    messages.append(PromptText(role, text.slice(position, len(text.string), True).stripped()))
    return [each for each in messages if each.text.string]
