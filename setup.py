"""Finds the packages, which pyproject.toml cannot do when `resources/` ships as `workbench.resources`."""

from setuptools import find_namespace_packages, find_packages, setup

resources = find_namespace_packages(include=["resources", "resources.*"], exclude=["*.__pycache__"])
setup(packages=[*find_packages(include=["workbench", "workbench.*"]), *(f"workbench.{name}" for name in resources)])
