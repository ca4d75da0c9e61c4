"""The list of all the commands. Each subject's module declares its own, with their flags."""

from . import bake_command, fly_command, hill_commands, scan_commands, terrain_commands
from .parser import CommandParser


def build_parser() -> CommandParser:
    """Return the parser of `ridgelift`, with the commands in the order in which its help lists them."""
    parser = CommandParser(
        "ridgelift", "Terrain from LIDAR scans, mountains, ski hills, ragdolls, soft bodies and flights."
    )
    for module in (scan_commands, terrain_commands, hill_commands, bake_command, fly_command):
        module.add_commands(parser)
    return parser
