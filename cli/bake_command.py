"""The command `bake`, which simulates the physics of .blend files in batch. Its docstring is its help."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from ..core.physics.world.settings import WorldBakeSettings
from ..core.runtime.errors import RidgeliftError
from ..core.runtime.files import check_output
from .blender_loader import in_blender
from .parser import CommandParser, Inputs, add_output_flag

_FORMATS = "blend", "glb", "fbx"


def add_commands(parser: CommandParser) -> None:
    """Add the command and its flags."""
    command = parser.add_command(bake, Inputs("SCENE", "a .blend", nargs="+"), WorldBakeSettings)
    add_output_flag(command, "a .blend, .glb or .fbx; or a folder")
    command.add_argument(
        "--format", choices=_FORMATS, default="blend", help="the format to write, if the output is a folder"
    )
    command.add_argument(
        "--rig",
        action="append",
        default=[],
        metavar="NAME",
        help="an armature to bake; may be repeated. By default the selected ones, or else all",
    )
    command.add_argument(
        "--soft",
        action="append",
        default=[],
        metavar="NAME",
        help="a mesh or a curve to bake as a soft body; may be repeated, and may hold * and ?."
        " By default those with a soft bake or setting",
    )


def bake(options: Namespace) -> None:
    """Bake each scene's characters, loose props and soft bodies together, into a new file. Needs Blender."""
    outputs = _output_paths(options.files, options.output, options.format)
    settings = WorldBakeSettings.taken_from(options)
    failures = []
    for scene, output in zip(options.files, outputs, strict=True):
        try:
            blender = in_blender(scene)
            blender.save_bake(scene, output, settings, options.rig, options.soft)
        except RidgeliftError as error:
            failures.append(str(error))  # One bad scene should not stop the rest of a batch.
    if failures:
        raise RidgeliftError("\nridgelift: ".join(failures))  # Each gets a line of its own.


def _output_paths(scenes: list[Path], output: Path, file_format: str) -> list[Path]:
    """Return the checked path to write each scene to. An output with no ending is a folder, which is made."""
    if not output.suffix:
        with suppress(OSError):  # A check below then reports it.
            output.mkdir(exist_ok=True)
    is_folder = output.is_dir()
    if not is_folder and len(scenes) > 1:
        raise RidgeliftError(f"{output}: for several scenes, the output must be a folder that can be made")
    paths = [output / f"{scene.stem}.{file_format}" for scene in scenes] if is_folder else [output]
    for index, path in enumerate(paths):
        check_output(path, [f".{ending}" for ending in _FORMATS])
        replaces_input = is_folder and path.resolve() in map(Path.resolve, scenes)
        if replaces_input or path in paths[:index]:
            raise RidgeliftError(f"{path}: it would be written over another of the files")
    return paths
