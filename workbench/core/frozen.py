"""A frozen dataclass for values that a log makes by the thousand."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

_Value = TypeVar("_Value")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[_Value]) -> type[_Value]:
    """Only the type checker refuses to change such a value, because `frozen=True` is several times slower to make."""
    return dataclass(slots=True, unsafe_hash=True)(cls)
