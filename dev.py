"""Set up whatever is missing, then run the demo, the tests, a build, a benchmark or Blender."""

import sys

if sys.version_info < (3, 11):  # noqa: UP036 (this file must start on any Python)
    sys.exit("Ridgelift needs Python 3.11 or newer.")

from tools.commands import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
