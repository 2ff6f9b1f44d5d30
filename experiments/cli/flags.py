"""Flags, made from the fields of dataclasses."""

import dataclasses
import json
import sys
import textwrap
import typing
from collections.abc import Mapping, Sequence
from typing import Any

from absl import flags

from topic_core.errors import InputError


def parse_flags(arguments: Sequence[str], usage: str, groups: Mapping[str, Any]) -> dict[str, Any]:
    """Return the flags that were given. Each field of the dataclasses in `groups` is a flag."""
    if {"--help", "-h", "--helpfull"} & set(arguments):
        print(usage, *(_help(title, group) for title, group in groups.items()), sep="\n")
        sys.exit(0)
    known = flags.FlagValues()
    for field in (field for group in groups.values() for field in dataclasses.fields(group)):
        if field.name not in known:
            switch = field.type is bool
            parser: Any = flags.BooleanParser() if switch else flags.ArgumentParser()
            flag: Any = flags.MultiFlag(parser, None, field.name, None, "", boolean=switch)
            flags.DEFINE_flag(flag, known, module_name=__name__)
    try:
        _, *stray = known(["", *arguments])
    except (flags.Error, ValueError) as error:
        raise InputError(f"{str(error).rstrip('.? ')}. --help lists the flags.") from error
    if stray:
        raise InputError(
            f"Unexpected argument {stray[0]!r}. Write flags as --name=value, and put quotes "
            "around a value that has spaces."
        )
    given: dict[str, Any] = {name: known[name].value for name in known if known[name].present}
    for name, values in given.items():
        if len(set(values)) > 1:
            raise InputError(
                f"--{name} is given more than once, as {values[0]!r} and {values[-1]!r}. "
                "Give it once, with commas between the items of a list."
            )
    return {name: values[0] for name, values in given.items()}


def take_settings(values: dict[str, Any], group: Any) -> dict[str, Any]:
    """Remove a dataclass's fields from `values`, and return them in the fields' types."""
    return {
        field.name: _converted(values.pop(field.name), field)
        for field in dataclasses.fields(group)
        if field.name in values
    }


def _converted(value: Any, field: dataclasses.Field[Any]) -> Any:
    """Leave a value that does not convert as it is: the dataclass then says what it wants."""
    entries = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    )
    if field.type is str and any(isinstance(entry, dict) for entry in entries):
        return json.dumps(value, default=str)  # names with descriptions
    if field.type is str and isinstance(value, list):
        return "".join(f"{entry}\n" for entry in value)
    if field.type is str and isinstance(value, dict):  # a table of names and their seeds
        seeds = (
            " | ".join(map(str, seeds_of)) if isinstance(seeds_of, list) else seeds_of
            for seeds_of in value.values()
        )
        return "".join(f"{name}: {seeds_of}\n" for name, seeds_of in zip(value, seeds, strict=True))
    for kind in typing.get_args(field.type) or (field.type,):
        if kind in (int, float) and isinstance(value, str):
            try:
                return kind(value)
            except ValueError:
                continue
    return value


def _help(title: str, group: Any) -> str:
    lines = [f"\n{title}:"]
    for field in dataclasses.fields(group):
        default, choices = getattr(group, field.name), field.metadata["choices"]
        text = field.metadata["help"]
        text += f" One of: {', '.join(filter(None, map(str, choices)))}." if choices else ""
        text += f" Default: {default}." if default not in ("", (), None) else ""
        name = f"--[no]{field.name}" if field.type is bool else f"--{field.name}"
        lines += textwrap.wrap(
            text, 100, initial_indent=f"  {name:25} ", subsequent_indent=" " * 28
        )
    return "\n".join(lines)
