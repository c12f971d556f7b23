"""Secrets: telling which values are secret, and masking them wherever text leaves devbench.

GitHub masks a job's log, but never a comment or an artifact. A secret is masked by its value, so
mask a text before cutting, quoting or escaping it.
"""

import base64
import json
import os
import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import pairwise
from urllib.parse import quote, unquote

MASK = "***"

_SHORTEST = 6
_WORD_BREAK = re.compile(r"[^A-Za-z]+|(?<=[a-z])(?=[A-Z])")
_SECRET_NAME = re.compile(
    r"(token|secret|passw(or)?d|passphrase|credentials?|(api|access|private)key|(store|key)pass)\b"
    r"|\b(secrets|pat|pass|auth|authorization|bearer|cookie|(?<!cache )(?<!public )key)\b"
)
_ABOUT_A_SECRET = re.compile(r" (file|path|dir|sock|alias|name|type|size|length|count)$")
"""The last word of a name such as `SSH_AUTH_SOCK`, whose value is not the secret itself."""
_ORDINARY = re.compile(r"[a-z_-]{,15}|[\d.]{,11}")
"""A password such as `android`, which is also a word of tools' output and of stored files."""
_TOKEN_SHAPES = (
    r"gh[pousr]_[A-Za-z0-9]{30,}",
    r"github_pat_\w{30,}",
    r"glpat-[\w-]{20,}",
    r"hf_[A-Za-z0-9]{30,}",
    r"npm_[A-Za-z0-9]{30,}",
    r"pypi-AgE[\w-]{30,}",
    r"sk-(?:[a-z]+-[\w-]{40,}|[A-Za-z0-9]{32,})",
    r"[rs]k_live_\w{20,}",
    r"xox[a-z]-[\w-]{20,}",
    r"A[KS]IA[A-Z0-9]{16}",
    r"AIza[\w-]{35}",
    r"ya29\.[\w-]{30,}",
    r"(?<![_-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*",
)
_SHAPED = re.compile(
    rf"(?<![A-Za-z0-9])(?:{'|'.join(_TOKEN_SHAPES)})"
    r"|(?<=://)[^/\s@\"]+(?=@)|(?<=[Bb]earer )[\w.~+/=-]{16,}",
    re.ASCII,
)
_SIGNATURE = re.compile(r"(?<=[?&])([\w.-]+=)[^&\s'\"]{16,}")
_CREDENTIAL = re.compile(
    r"://(?:[^/\s:@]*:([^/\s@]+)|([^/\s:@]{16,}))@|(?i:authorization: *\w+|bearer) +(\S{8,})"
)
_SETTING = re.compile(r"(?<![\w.-])(?=([\w.-]+)(?:=|: )([^&]+))")
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_WORKFLOW_VARIABLE = re.compile(
    r"(ACTIONS_|DEVBENCH_|INPUT_TOKEN).*|GITHUB_(ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)"
)
_GITHUB_TOKEN = re.compile(r"(GH|GITHUB)_(ENTERPRISE_)?TOKEN")

_hidden: dict[str, bool] = {}
"""Each spelling of a secret, longest first; and whether it is unlike any name or number."""


def without_workflow_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Leave out the tokens and command files by which a program could act as the workflow."""
    return {
        name: text
        for name, text in variables.items()
        if not (_WORKFLOW_VARIABLE.fullmatch(name) or _GITHUB_TOKEN.fullmatch(name))
    }


def users_tokens() -> dict[str, str]:
    """`GH_TOKEN` and its like. No runner sets them, so one that is here was meant for a build."""
    return {name: text for name, text in os.environ.items() if _GITHUB_TOKEN.fullmatch(name)}


def names_a_secret(name: str) -> bool:
    """Whether a variable or flag is named like `HF_TOKEN`, `--api-key` or `storePassword`."""
    words = _WORD_BREAK.sub(" ", name).lower().strip()
    return bool(_SECRET_NAME.search(words)) and not _ABOUT_A_SECRET.search(words)


def hide(values: Iterable[str], *, certain: bool = True) -> None:
    """From now on, mask these values. What only may be secret is left in names and numbers."""
    global _hidden
    found = dict(_hidden)
    for value in values:
        for line in map(str.strip, [value, *value.splitlines()]):
            if len(line) >= _SHORTEST and line != os.environ.get("GITHUB_SHA"):
                distinct = certain and not _ORDINARY.fullmatch(line)
                found |= {one: distinct or found.get(one, False) for one in _spellings(line)}
    _hidden = dict(sorted(found.items(), key=lambda item: -len(item[0])))


def hide_secrets(variables: Mapping[str, str]) -> None:
    """Hide the value of each variable that is named like a secret, and any password in a URL."""
    hide(text for name, text in variables.items() if names_a_secret(name))
    hide(secret for text in variables.values() for secret in _credentials(text))


def hide_in_arguments(words: Iterable[str], public: Collection[str] = ()) -> None:
    """Hide the secrets among `--flag VALUE`, `NAME=VALUE` and URLs, unless they are `public`."""
    words = list(words)
    settings = [pair for pair in pairwise(words) if re.fullmatch(r"-[\w.-]+", pair[0])]
    settings = [(flag, value) for flag, value in settings if not value.startswith("--")]
    settings += [word.partition("=")[::2] for word in words if re.match(r"[\w.-]+=", word)]
    settings += [setting for word in words for setting in _SETTING.findall(word)]
    secrets = [value for name, value in settings if names_a_secret(name)]
    secrets += [secret for word in words for secret in _credentials(word)]
    # `$NAME` and `{name}` only stand for a value.
    hide(one for one in secrets if one not in public and not re.fullmatch(r"\$\w+|\$?{.*}", one))


def hide_in_command(command: str) -> None:
    """As `hide_in_arguments`, for text that a shell would split."""
    hide_in_arguments(words_of(command))


def words_of(command: str) -> list[str]:
    """A shell command's words, less their quotes and the operators between them."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError:  # A lone quote, as in a comment.
        return [word.strip(";") for word in re.sub("['\"]", "", command).split()]


def masked(text: str) -> str:
    """Mask a sentence or a log: known secrets, what is shaped like one, and URLs' signatures."""
    return _SIGNATURE.sub(rf"\1{MASK}", _without(text, _hidden))


def masked_data(text: str) -> str:
    """Mask text that is yet to be parsed, or a name. An ordinary word or number stays."""
    return _without(text, (secret for secret, distinct in _hidden.items() if distinct))


def masked_bytes(data: bytes) -> bytes:
    """As `masked`, for a program's output."""
    return masked(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def masked_json(document: str) -> str:
    """Mask each string of a JSON document, and leave its structure and numbers as they are."""
    changed = {}
    for literal in set(_JSON_STRING.findall(document)):
        text = json.loads(literal)
        if (safe := (masked if re.search(r"\s", text) else masked_data)(text)) != text:
            changed[literal] = json.dumps(safe)
    if not changed:
        return document
    return _JSON_STRING.sub(lambda found: changed.get(found[0], found[0]), document)


def forget() -> None:
    """Hide only the secrets of this process's variables, as at its start."""
    global _hidden
    _hidden = {}
    hide_secrets(os.environ)


def _without(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return _SHAPED.sub(MASK, text)


def _credentials(text: str) -> list[str]:
    found = [secret for groups in _CREDENTIAL.findall(text) for secret in groups if secret]
    return [*found, *map(unquote, found)]


@cache
def _spellings(secret: str) -> frozenset[str]:
    """As it is, and as a URL, JSON, Python, a shell or base64 would write it."""
    data = secret.encode(errors="replace")
    quoted = (secret.replace("'", r"'\''"), secret.replace("'", "'\"'\"'"))
    encoded = (quote(data, safe=""), base64.b64encode(data).decode().rstrip("="))
    return frozenset({secret, json.dumps(secret)[1:-1], repr(secret)[1:-1], *quoted, *encoded})


forget()
