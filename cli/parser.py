"""The argument parser, and the helpers with which each command declares its arguments.

A command is a function that takes the parsed options. Its name is the command's, and its docstring is the
command's help. Most flags are derived from groups of settings.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn

from ..core.formats.settings import SUFFIXES
from ..core.runtime.settings import Setting, Settings

_USAGE_ERROR_STATUS = 2


class Inputs(NamedTuple):
    """A command's positional arguments, which it gets as a list of paths in `options.files`."""

    metavar: str
    help: str
    nargs: Literal[1, "+"] = 1


ONE_SCAN = Inputs("FILE", f"a scan or elevation model: {' '.join(SUFFIXES)}")
SCANS = ONE_SCAN._replace(nargs="+")


class _TerseParser(argparse.ArgumentParser):
    """A parser that reports a mistake in one line, without the usage."""

    def error(self, message: str) -> NoReturn:
        self.exit(_USAGE_ERROR_STATUS, f"{self.prog}: {message} (see --help)\n")


class CommandParser:
    """The parser of a program that has subcommands."""

    def __init__(self, program: str, description: str) -> None:
        self._parser = _TerseParser(prog=program, description=description)
        self._subparsers = self._parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(
        self, action: Callable[[argparse.Namespace], None], inputs: Inputs | None, *groups: type[Settings]
    ) -> argparse.ArgumentParser:
        """Add a command with a flag for each setting in the groups, and return its own parser."""
        command = self._subparsers.add_parser(
            action.__name__, help=action.__doc__, description=action.__doc__
        )
        command.set_defaults(action=action)
        if inputs:
            command.add_argument("files", type=Path, **inputs._asdict())
        settings = {name: setting for group in groups for name, setting in group.declared().items()}
        for name, setting in settings.items():
            _add_setting_flag(command, name, setting)
        return command

    def parse(self, words: Sequence[str]) -> argparse.Namespace:
        """Return the options, whose `action` is the chosen command. Help or a mistake raises `SystemExit`."""
        return self._parser.parse_args(words)


def add_output_flag(command: argparse.ArgumentParser, help: str) -> None:
    """Add the required -o, with help that says which kinds of file it takes."""
    command.add_argument("-o", "--output", type=Path, required=True, help=help)


def add_json_flag(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print it as JSON")


def flag_of(name: str) -> str:
    """Return the flag for a setting's name, such as --max-error for max_error."""
    return f"--{name.replace('_', '-')}"


def _add_setting_flag(command: argparse.ArgumentParser, name: str, setting: Setting) -> None:
    """Add the flag for a setting. A choice such as BALL_PIVOT may be typed as ball-pivot."""
    options: dict[str, Any]
    if setting.choices:
        options = {"type": lambda word: word.upper().replace("-", "_"), "choices": list(setting.choices)}
    elif isinstance(setting.default, bool):
        options = {"action": argparse.BooleanOptionalAction}
    elif setting.default == "":
        options = {"metavar": "TEXT"}
    else:
        options = {"type": type(setting.default), "metavar": "M" if setting.unit == "m" else "N"}
    command.add_argument(flag_of(name), default=setting.default, help=setting.description, **options)
