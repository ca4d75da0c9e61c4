"""Run pytest inside Blender: blender -b -P pytest_in_blender.py -- FOLDER_WITH_PYTEST ARGUMENTS..."""

import sys
from pathlib import Path

if __name__ == "__main__":
    folder, *arguments = sys.argv[sys.argv.index("--") + 1 :]
    sys.path += [folder, str(Path(__file__).parent.parent)]
    import pytest

    sys.exit(int(pytest.main(arguments)))
