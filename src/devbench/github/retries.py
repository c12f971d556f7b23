"""GitHub's bad days: what is tried again, for how long, and how a failure is explained."""

from collections.abc import Callable, Mapping
from time import sleep, time
from typing import TypeVar

import requests
from github import GithubException

from devbench.errors import DevbenchError

PAUSES = (1.0, 3.0, 9.0)
"""Seconds before each further attempt."""
LONGEST_WAIT = 60.0
"""For a rate limit to lift. The runner, and so the phones, are held meanwhile."""
TIMEOUT = 20

_T = TypeVar("_T")
# What PyGithub, or the models that take its values, raise on an empty or garbled reply.
_GARBLED = (AssertionError, AttributeError, KeyError, TypeError, ValueError)


class ApiError(DevbenchError):
    """GitHub did not do what was asked."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class RefusedError(ApiError):
    """GitHub answered, and asking again would change nothing."""


def attempt(doing: str, permission: str, request: Callable[[], _T]) -> _T:
    """Call `request`, which must be safe to repeat, until it works or cannot be expected to.

    `doing` follows "Could not"; `permission` is the line of `permissions:` that it takes.
    """
    pauses = iter(PAUSES)
    while True:
        wait = 0.0
        try:
            return request()
        except GithubException as error:
            limited = _rate_limit(error)
            if limited is None and 400 <= error.status < 500 and error.status != 408:
                raise RefusedError(_refusal(doing, permission, error), error.status) from None
            wait = limited or 0.0
            cause = f"GitHub answered {error.status}"
            if limited is not None:
                cause = f"the token's rate limit is used up for another {wait:.0f} s"
        except requests.RequestException as error:
            # Its text may hold a signed address.
            cause = f"the connection failed ({type(error).__name__})"
        except _GARBLED:
            cause = "GitHub's reply was empty, cut short or garbled"
        pause = next(pauses, None)
        if pause is None or wait > LONGEST_WAIT:
            raise ApiError(f"Could not {doing}: {cause}. Re-run the job later.")
        sleep(max(pause, wait))


def _rate_limit(error: GithubException) -> float | None:
    """Seconds to wait, by GitHub's own rules; None if this is no rate limit."""
    if error.status not in (403, 429):
        return None
    headers = {name.lower(): str(value) for name, value in (error.headers or {}).items()}
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time(), 0.0)
    return 60.0 if error.status == 429 or "rate limit" in _message(error).lower() else None


def _refusal(doing: str, permission: str, error: GithubException) -> str:
    answer = " ".join(filter(None, [str(error.status), _message(error)]))
    remedy = {
        401: " Give the action a valid `token`, or leave that input out.",
        403: f" Add `{permission}` to the job's `permissions:`.",
        404: f" If it exists, add `{permission}` to the job's `permissions:`.",
    }
    return f"Could not {doing}: GitHub answered {answer.rstrip('.')}.{remedy.get(error.status, '')}"


def _message(error: GithubException) -> str:
    return str(error.data.get("message", ""))[:200] if isinstance(error.data, Mapping) else ""
