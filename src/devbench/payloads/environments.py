"""A build's environment: the variables that it is given, and a hash of all that may steer it.

Any variable may steer a build, so all count but those known to differ from one shell or job to
the next. A wrong guess then costs a build, and never a verdict.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from devbench.payloads.cache import sha256_of, stamp_of
from devbench.system import git, masking
from devbench.system.relocation import Relocation

Overrides = Mapping[str, str | None]
"""Variables that differ from this process's. None unsets one."""

_INCIDENTAL = re.compile(
    # The shell and the terminal.
    r"_|(OLD)?PWD|SHLVL|SHELL|PS\d|HIST\w+|TMPDIR|TERM\w*|\w*COLORS?\w*|COLUMNS|LINES|LESS\w*"
    r"|PAGER|EDITOR|VISUAL|STY|WINDOW\w*|(TMUX|ITERM|KITTY|WEZTERM|ALACRITTY|KONSOLE|VSCODE|WT)\w*"
    # The login or the service.
    r"|(SSH|GPG|DBUS|GNOME|WSL|XPC|DIRENV|SYSTEMD|MEMORY_PRESSURE|XDG_SESSION|__CF)\w*|XDG_VTNR"
    r"|\w*DISPLAY|XAUTHORITY|\w*SESSION_?ID|LaunchInstanceID|INVOCATION_ID|JOURNAL_STREAM|HOSTNAME"
    # The job, and the network.
    r"|(GITHUB|RUNNER|INPUT|STATE|PYTEST|ADB|IDB)_\w+|ANDROID_SERIAL"
    r"|(?i:\w+_proxy)|SSL_CERT_\w+|\w+_CA_(BUNDLE|CERTS)|GIT_SSL_CAINFO|PIP_CERT"
)
_OF_THE_JOB = ("RUNNER_TEMP", "GITHUB_WORKSPACE", "GITHUB_SHA")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TOOLS = (
    *("cc", "c++", "gcc", "g++", "clang", "clang++", "ld", "nvcc", "rustc", "go", "swiftc", "zig"),
    *("javac", "make", "cmake", "ninja", "meson", "bazel"),
)
_NAMES_A_TOOL = re.compile(
    r"(?!.*(OUT|BUILD|TARGET|INSTALL|DEST)).*(NDK|SDK|TOOL|VCPKG|CONDA|ENV|PATH$|HOME$)|CC$|CXX$"
)


def variables_with(overrides: Overrides) -> dict[str, str]:
    """What a build is given: neither the action's token nor the user's repository."""
    variables = {**git.environment(), **masking.users_tokens(), **overrides}
    return {name: text for name, text in variables.items() if text is not None}


def environment_digest(command: str, overrides: Overrides, top: Path) -> str:
    """Hash the variables, less their secrets, and the tools that they or the command name."""
    variables = {
        name: text
        for name, text in variables_with(overrides).items()
        if not _INCIDENTAL.fullmatch(name)
        and masking.masked_data(text) != masking.MASK
        and (text or not masking.names_a_secret(name))
    }
    words = {*_TOOLS, *masking.words_of(command)}
    words |= {word for text in variables.values() for word in text.split()[:2]}
    found = (shutil.which(word, path=variables.get("PATH")) for word in words)
    # What lies in the checkout is part of the tree.
    tools = {Path(path).resolve() for path in found if path}
    hashes = sorted(_hash_of(tool) for tool in tools if not tool.is_relative_to(top))
    described = [{name: _settled(text) for name, text in variables.items()}, hashes]
    return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()


def moved_variables(variables: Mapping[str, str], move: Relocation) -> dict[str, str]:
    """Lead each away from the user's tree, unless it names a tool there that git does not have."""

    def is_lent(moved: Path) -> bool:
        return not moved.exists() and (move.source / moved.relative_to(move.target)).exists()

    def moved(name: str, text: str) -> str:
        if name == "PATH":  # The build may make a tool that the user's tree has too.
            entries = text.split(os.pathsep)
            return os.pathsep.join(dict.fromkeys(it for e in entries for it in (move.text(e), e)))
        return move.text(text, lambda path: not (_NAMES_A_TOOL.match(name) and is_lent(path)))

    return {name: moved(name, text) for name, text in variables.items()}


def _settled(text: str) -> str:
    """A variable's value, less its secrets and what is new in each job."""
    for name in filter(os.environ.get, _OF_THE_JOB):
        text = text.replace(os.environ[name], f"${name}")
    return _UUID.sub("", masking.masked_data(text))


def _hash_of(tool: Path) -> str:
    with suppress(OSError):
        return _remembered_hash(tool, stamp_of(tool.stat()))
    return ""


@cache
def _remembered_hash(tool: Path, stamp: str) -> str:
    return sha256_of(tool)
