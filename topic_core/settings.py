"""Fields of config dataclasses that carry their help text and their allowed values."""

import dataclasses
import math
import numbers
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from topic_core.errors import InputError

T = TypeVar("T")


def setting(
    default: T,
    help: str,
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    choices: tuple[Any, ...] | None = None,
) -> T:
    """Declare a dataclass field. The command line makes a flag of it."""
    metadata = {"help": help, "minimum": minimum, "maximum": maximum, "choices": choices}
    return dataclasses.field(default=default, metadata=metadata)


def pop_fields(values: dict[str, Any], group: Any) -> dict[str, Any]:
    """Remove the entries that are fields of a dataclass from `values`, and return them."""
    return {f.name: values.pop(f.name) for f in dataclasses.fields(group) if f.name in values}


def with_changes(changes: dict[str, Any], *groups: Any) -> list[Any]:
    """Return each dataclass with those of the keyword `changes` that are its fields."""
    left = dict(changes)
    changed = [dataclasses.replace(group, **pop_fields(left, group)) for group in groups]
    for name in left:
        known = ", ".join(field for group in groups for field in vars(group))
        raise InputError(f"There is no setting {name!r}. The settings: {known}.")
    return changed


def check_settings(config: Any) -> None:
    """Raise `InputError` for the first field whose value its `setting` does not allow."""
    for field in dataclasses.fields(config):
        problem = _problem(field, getattr(config, field.name))
        if problem:
            raise InputError(
                f"{field.name} must be {problem}, not {getattr(config, field.name)!r}."
            )


def _is_jax_array(value: Any) -> bool:
    """Tell a JAX array, as under `vmap`, whose number may not be known yet."""
    jax = sys.modules.get("jax")
    return jax is not None and isinstance(value, jax.Array)


def _is_finite(value: Any) -> bool:
    """`math.isfinite` raises for text, and for a whole number that no float can hold."""
    size: Any = abs(value) if isinstance(value, numbers.Real) else math.inf
    return bool(size < 1e300)


def _problem(field: dataclasses.Field[Any], value: Any) -> str | None:
    minimum, maximum, choices = map(field.metadata.get, ("minimum", "maximum", "choices"))
    if field.type is float and _is_jax_array(value):
        return None
    if field.type is bool and not isinstance(value, bool):
        return "true or false"
    if field.type is str and not isinstance(value, str):
        return "text"
    if field.type in (int, float) and isinstance(value, bool):
        return "a number"
    if field.type == tuple[str, ...] and not (
        isinstance(value, Iterable)
        and (isinstance(value, Iterator) or all(isinstance(item, str) for item in value))
    ):
        return "a list of words"
    if field.type is int and not isinstance(value, numbers.Integral):
        return "a whole number"
    if field.type is float and not _is_finite(value):
        return "a number"
    if choices is not None and value not in choices:
        return "one of " + ", ".join(map(str, choices))
    if isinstance(value, numbers.Real):
        if minimum is not None and value < minimum:
            return f"at least {minimum}"
        if maximum is not None and value > maximum:
            return f"at most {maximum}"
    return None


def positive(count: int) -> int:
    if count < 1:
        raise InputError(f"Ask for at least 1, not {count}.")
    return count
