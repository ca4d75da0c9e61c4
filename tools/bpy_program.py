"""Stand in for Blender's program where there is only the `bpy` module, for the arguments that dev.py uses."""

import argparse
import runpy
import sys

import bpy


def main() -> int:
    """Return the exit status after doing what Blender would with -c, a .blend, -P or --python-expr."""
    if "-c" in sys.argv:
        command, *arguments = sys.argv[sys.argv.index("-c") + 1 :]
        if command == "extension":  # install-file ... ZIP
            bpy.ops.extensions.package_install_files(filepath=arguments[-1], repo="user_default")
            return 0
    # The module reads no saved preferences.
    bpy.ops.preferences.addon_enable(module="bl_ext.user_default.ridgelift")
    if "-c" in sys.argv:
        return int(sys.modules["bl_ext.user_default.ridgelift.cli"].main(arguments))

    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("-P", "--python")
    parser.add_argument("--python-expr")
    blender_words = sys.argv[1 : sys.argv.index("--")] if "--" in sys.argv else sys.argv[1:]
    options, others = parser.parse_known_args(blender_words)
    for blend in (word for word in others if word.endswith(".blend")):
        bpy.ops.wm.open_mainfile(filepath=blend)
    if options.python:
        runpy.run_path(options.python, run_name="__main__")
    if options.python_expr:
        exec(options.python_expr, {})
    return 0


if __name__ == "__main__":
    sys.exit(main())
