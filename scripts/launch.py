"""Runs the `devbench` command from this checkout, in the environment that bootstrap made.

That environment holds only the dependencies, so that versions of the action can share it.
"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))
    sys.argv[0] = "devbench"

    from devbench.cli import main

    sys.exit(main())
