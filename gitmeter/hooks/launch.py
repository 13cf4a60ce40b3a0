"""The script that clients run. It is a script so that Python can start without site-packages.

Users' settings files name this path, and may name an older Python. Keep its syntax valid there.
"""

import gc
import os
import sys

MIN_PYTHON_VERSION = (3, 14)

if __name__ == "__main__":
    if sys.version_info < MIN_PYTHON_VERSION:
        sys.exit(1)  # The installed command then tries `git-meter` on PATH.
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    gc.disable()  # A run creates almost no reference cycles, so a collection would only delay it.
    from gitmeter.hooks.entry import run_entry

    run_entry(sys.argv[1:])
    os._exit(0)  # All output is flushed, and interpreter shutdown would add a tenth to the run.
