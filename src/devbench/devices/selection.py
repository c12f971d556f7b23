"""Which devices there are, and which of them a selector means."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from importlib import import_module

from devbench.devices.protocol import Attached, DeviceError, Problem
from devbench.results.model import DeviceInfo, DeviceKind
from devbench.results.payload import PayloadKind
from devbench.system.choices import IosTool

PHONES: tuple[DeviceKind, ...] = ("android", "ios")
KINDS: tuple[DeviceKind, ...] = (*PHONES, "host")
RUNS_ON: dict[PayloadKind, tuple[DeviceKind, ...]] = {
    "binary": ("android", "host"),
    "command": ("host",),
    "apk": ("android",),
    "app": ("ios",),
}
_NONE_ATTACHED = {
    "android": Problem(
        cause="No Android phone is attached.",
        remedy="Plug one in and allow USB debugging; `devbench devices` shows what is seen. "
        "On a Samsung, turn off Auto Blocker too. To measure on this machine instead, choose the "
        "device `host`.",
    ),
    "ios": Problem(
        cause="No iPhone is attached.",
        remedy="Plug one into a Mac that has Xcode or idb; `devbench devices` shows what is seen. "
        "One on Wi-Fi is used only if `devices` gives its UDID.",
    ),
}


@dataclass(frozen=True)
class Target:
    """A device to measure on, or one that was asked for and cannot be used."""

    info: DeviceInfo
    attached: Attached | None = None
    problem: Problem | None = None
    optional: bool = False


class Inventory:
    """The attached devices. Each kind is looked for once, if asked: the host needs no adb."""

    def __init__(self, ios_tool: IosTool = "auto") -> None:
        self._ios_tool = ios_tool
        self._attached: dict[DeviceKind, list[Attached]] = {}
        self.problems: dict[DeviceKind, Problem] = {}
        """Why a kind could not be looked for."""

    @property
    def seen(self) -> list[Attached]:
        """The devices of the kinds that have been looked for."""
        return [one for found in self._attached.values() for one in found]

    def attached(self, kind: DeviceKind) -> list[Attached]:
        if kind not in self._attached:
            discover: Callable[..., list[Attached]] = import_module(
                f"devbench.devices.{kind}"
            ).discover
            try:
                found = discover(self._ios_tool) if kind == "ios" else discover()
            except DeviceError as error:
                found, self.problems[kind] = [], error.problem
            self._attached[kind] = sorted(
                found, key=lambda one: (one.info.id, one.problem is not None)
            )
        return self._attached[kind]

    def on_offer(self, kind: DeviceKind) -> list[Attached]:
        """Those that may be used without being named."""
        return [one for one in self.attached(kind) if not one.only_by_id]


class Selector:
    """Turns the config's `devices` into targets."""

    def __init__(
        self, inventory: Inventory, aliases: Mapping[str, str], optional: Iterable[str]
    ) -> None:
        """`aliases` gives each one's serial or model pattern; `optional` names some of them."""
        self._inventory = inventory
        self._aliases = aliases
        self._optional = set(optional)

    def choose(
        self, selectors: Sequence[str], payload: PayloadKind, expected: Sequence[DeviceInfo] = ()
    ) -> list[Target]:
        """The devices meant that can run this kind of payload; with no selectors, every phone.

        A whole kind also means those of the `expected` phones that have dropped off the bus.
        """
        kinds = RUNS_ON[payload]
        chosen: dict[str, Target] = {}
        for selector in selectors or [kind for kind in kinds if kind in PHONES]:
            for one in self._resolve(selector, kinds, expected):
                # A phone on both USB and Wi-Fi is one phone.
                chosen.setdefault(one.info.id, one)
        return list(chosen.values())

    def _resolve(
        self, selector: str, kinds: Sequence[DeviceKind], expected: Sequence[DeviceInfo] = ()
    ) -> list[Target]:
        if selector not in self._aliases and (kind := _kind_named(selector)):
            return self._all_of(kind, expected) if kind in kinds else []
        pattern = self._aliases.get(selector, selector)
        phones = [kind for kind in kinds if kind in PHONES]
        if found := self._matching(pattern, phones):
            return [self._target(one) for one in found]
        if not phones or self._matching(pattern, [kind for kind in PHONES if kind not in phones]):
            return []  # It is meant for another benchmark of the suite.
        return [self._absent(selector, pattern, phones[0])]

    def _all_of(self, kind: DeviceKind, expected: Sequence[DeviceInfo]) -> list[Target]:
        if kind == "android" and (serial := os.environ.get("ANDROID_SERIAL")):
            return [] if _kind_named(serial) else self._resolve(serial, [kind])
        if attached := self._inventory.on_offer(kind):
            gone = self._dropped(attached, [info for info in expected if info.kind == kind])
            return [*map(self._target, attached), *gone]
        problem = self._inventory.problems.get(kind) or _NONE_ATTACHED[kind]
        return [Target(DeviceInfo(id=kind, kind=kind), problem=problem)]

    def _dropped(self, attached: Sequence[Attached], expected: list[DeviceInfo]) -> list[Target]:
        """With none of them here, this is another runner, or its phones were replaced."""
        here = {name for one in attached for name in (one.info.id, one.address)}
        if here.isdisjoint(info.id for info in expected):
            return []
        remedy = (
            "Check its cable, and that it is switched on. If it is retired, the next baseline "
            "will not expect it."
        )
        return [
            Target(
                info,
                problem=Problem(f"{info.label} measured base, but is not attached now.", remedy),
                optional=info.alias in self._optional,
            )
            for info in expected
            if info.id not in here
        ]

    def _matching(self, pattern: str, kinds: Sequence[DeviceKind]) -> list[Attached]:
        return [
            one
            for kind in kinds
            for one in self._inventory.attached(kind)
            if _matches(one, pattern)
        ]

    def _target(self, attached: Attached) -> Target:
        alias = next((name for name, own in self._aliases.items() if _matches(attached, own)), None)
        info = attached.info.model_copy(update={"alias": alias})
        chosen = Target(info, problem=attached.problem, optional=alias in self._optional)
        return chosen if attached.problem else replace(chosen, attached=attached)

    def _absent(self, selector: str, pattern: str, kind: DeviceKind) -> Target:
        seen = [
            " ".join(
                filter(None, [one.address, one.info.model, f"({one.state})" if one.problem else ""])
            )
            for one in self._inventory.on_offer(kind)
        ]
        problem = self._inventory.problems.get(kind) or Problem(
            cause=f"No attached phone has the serial or model {pattern}.",
            remedy="Check its cable, and that it is switched on and unlocked. "
            + (f"Attached now: {', '.join(seen)}." if seen else "No phone is attached now."),
        )
        alias = selector if selector in self._aliases else None
        info = DeviceInfo(id=pattern, kind=kind, alias=alias)
        return Target(info, problem=problem, optional=alias in self._optional)


def _kind_named(selector: str) -> DeviceKind | None:
    return next((kind for kind in KINDS if kind == selector.lower()), None)


def _matches(attached: Attached, pattern: str) -> bool:
    """`adb devices -l` writes the spaces of a model as underscores, so that either will do."""

    def plain(text: str) -> str:
        return text.lower().replace("_", " ")

    model = "" if attached.only_by_id else plain(attached.info.model)
    named = pattern in (attached.info.id, attached.address)
    return named or (
        bool(model) and (model == plain(pattern) or fnmatchcase(model, plain(pattern)))
    )
