"""This machine's cache folder. Anything in it may be deleted between runs."""

import os
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    return Path(os.environ.get("DEVBENCH_CACHE_DIR") or platformdirs.user_cache_dir("devbench"))
