"""The watchdog process: python watchdog.py PID.

It ends that worker once its own standard input closes, which happens however the worker's owner ends.
Windows does not end a process's children with it, and a worker cannot notice this itself while a library
such as Open3D holds the GIL.
"""

import os
import signal
import sys

if __name__ == "__main__":
    sys.stdin.buffer.read()
    os.kill(int(sys.argv[1]), getattr(signal, "SIGKILL", signal.SIGTERM))
