"""Finds the file and the line of a program that a place in its prompt comes from, whatever the language."""

from workbench.files.source_lines.locating import causes_located, findings_located
from workbench.files.source_lines.search import find_lines
from workbench.files.source_lines.surroundings import TextAround, in_layout, of_diagnosis

__all__ = ["TextAround", "causes_located", "find_lines", "findings_located", "in_layout", "of_diagnosis"]
