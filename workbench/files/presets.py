"""Reads the facts about the built-in endpoints, which probes and generated code both use."""

import tomllib
from collections.abc import Mapping
from functools import cache

from workbench.core.resources import resource
from workbench.core.tree import JsonObject


@cache
def preset_facts() -> Mapping[str, JsonObject]:
    return tomllib.loads(resource("endpoints", "presets.toml").read_text("utf-8"))
