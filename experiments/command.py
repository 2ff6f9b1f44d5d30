"""What the entry points share: flags made from dataclasses, and errors without tracebacks."""

import dataclasses
import gc
import os
import sys
import textwrap
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import platformdirs
from absl import flags

from topic_core.errors import InputError

CACHE = platformdirs.user_cache_path("cate-jax")


def run_command(main: Callable[[Sequence[str]], None]) -> NoReturn:
    """Call `main` with the command's arguments, and exit."""
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(CACHE / "compiled"))
    os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(2**28))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    for stream in (sys.stdout, sys.stderr):  # a terminal may not have every term's letters
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(200_000)  # imports and rows make many objects and little garbage
    try:
        main(sys.argv[1:])
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        sys.exit(130)
    gc.freeze()  # and none needs collecting on the way out
    sys.exit(0)


def parse_flags(arguments: Sequence[str], usage: str, groups: Mapping[str, Any]) -> dict[str, Any]:
    """Return the flags that were given. Each field of the dataclasses in `groups` is a flag."""
    if {"--help", "-h", "--helpfull"} & set(arguments):
        print(usage, *(_help(title, group) for title, group in groups.items()), sep="\n")
        sys.exit(0)
    known = flags.FlagValues()
    for field in (field for group in groups.values() for field in dataclasses.fields(group)):
        if field.name not in known:
            define: Any = flags.DEFINE_bool if field.type is bool else flags.DEFINE_string
            define(field.name, None, field.metadata["help"], flag_values=known)
    try:
        _, *stray = known(["", *arguments])
    except flags.Error as error:
        raise InputError(f"{str(error).rstrip('.?')}. --help lists the flags.") from error
    if stray:
        raise InputError(
            f"Unexpected argument {stray[0]!r}. Write flags as --name=value, and put quotes "
            "around a value that has spaces."
        )
    return {name: known[name].value for name in known if known[name].present}


def take_settings(values: dict[str, Any], group: Any) -> dict[str, Any]:
    """Remove a dataclass's fields from `values`, and return them in the fields' types."""
    return {
        field.name: _converted(values.pop(field.name), field)
        for field in dataclasses.fields(group)
        if field.name in values
    }


def _converted(value: Any, field: dataclasses.Field[Any]) -> Any:
    """Leave a value that does not convert as it is: the dataclass then says what it wants."""
    if field.type is str and isinstance(value, list):
        return "".join(f"{entry}\n" for entry in value)
    if field.type is str and isinstance(value, dict):  # a table of names and their seeds
        seeds = (
            own if isinstance(own, str) else " | ".join(map(str, own)) for own in value.values()
        )
        return "".join(f"{name}: {own}\n" for name, own in zip(value, seeds, strict=True))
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
