"""From the paths in a config to a payload.

The program, its libraries and its resources lie side by side under their own file names, since
programs look there: for back ends beside the binary, for weights beside the model.
"""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from pydantic import ValidationError

from devbench.payloads import cache
from devbench.payloads.cache import sha256_of
from devbench.payloads.definitions import hide_secrets_of
from devbench.payloads.libraries import libraries_near, search_path
from devbench.payloads.pinning import Pins
from devbench.results.payload import LocalPayload, Payload, PayloadFile, PayloadKind
from devbench.suite import Variant, program_key
from devbench.suite.config import Resource
from devbench.system import git
from devbench.system.errors import DevbenchError
from devbench.system.globs import PathPatterns
from devbench.system.relocation import Relocation


@dataclass(frozen=True)
class Checkout:
    """Where a config's paths are looked up."""

    root: Path
    head_root: Path | None = None
    """For base's checkout, head's: its absolute paths move here, and it lends what is missing."""

    def locate(self, written: str) -> Path:
        path = Path(written).expanduser() if written.startswith("~/") else Path(written)
        return (self.relocation and self.relocation.path(path)) or self.root / path

    def lender(self, path: Path) -> Path | None:
        """The same place in head's checkout."""
        if not (move := self.relocation):
            return None
        for ours, theirs in ((self.root, self.head_root), (move.target, move.source)):
            if theirs and path.is_relative_to(ours):
                return theirs / path.relative_to(ours)
        return None

    @cached_property
    def relocation(self) -> Relocation | None:
        """From the top of head's checkout, if the root has the same place in this one."""
        if not self.head_root:
            return None
        source, target = self.head_root.resolve(), self.root.resolve()
        for theirs, ours in zip((source, *source.parents), (target, *target.parents), strict=False):
            if (theirs / ".git").exists():
                return Relocation(theirs, ours)
            if theirs.name != ours.name:
                break
        return Relocation(source, target)

    @cached_property
    def homes(self) -> list[Path]:
        """The folders whose files come from the commit or from its job, and not from the runner."""
        repository = (up for up in (self.root, *self.root.parents) if (up / ".git").exists())
        top = next(repository, None if self.head_root else Path.cwd())
        job = (os.environ.get(name) for name in ("GITHUB_WORKSPACE", "RUNNER_TEMP"))
        return [Path(folder).resolve() for folder in (self.root, top, *job) if folder]

    def holds(self, path: Path) -> bool:
        """Tell whether a file is in one of `homes`. A link in one counts, wherever it leads."""
        spellings = Path(os.path.normpath(path)), path.resolve()
        return any(one.is_relative_to(home) for one in spellings for home in self.homes)


@dataclass
class Collector:
    """Gathers payloads from one checkout, hashing each file once."""

    checkout: Checkout
    pins: Pins | None = None
    _described: dict[Path, PayloadFile] = field(default_factory=dict)
    _loaded: dict[tuple[Path, ...], list[Path]] = field(default_factory=dict)

    def collect(self, variant: Variant) -> LocalPayload:
        hide_secrets_of(variant)
        kind, program = self._program(variant)
        originals: dict[str, Path] = {}
        if kind != "command":
            _place(originals, program, program.name, "program")
        paths = (self._existing(variant, ("apk",), split) for split in variant.benchmark.splits)
        splits = [_place(originals, path, path.name, "split") for path in paths]
        test_apk = None
        if written := variant.benchmark.test_apk:
            path = self._existing(variant, ("test-apk",), written)
            test_apk = _place(originals, path, path.name, "test")
        for library in self._libraries(variant):
            if _place(originals, library, library.name, "library") != library.name:
                problem = f"two files are named {library.name}: narrow the patterns to one"
                raise variant.error("libraries", problem=problem)
        if kind == "binary":
            for library in self._loaded_by(variant, list(originals.values())):
                originals.setdefault(library.name, library)
        code = set(originals)
        resources = {
            name: _place(originals, *self._resource(variant, name, resource), name)
            for name, resource in variant.benchmark.resources.items()
        }
        tree = _Tree()
        try:
            for inside, original in originals.items():
                tree.add(inside, original, keep_links=kind == "app" and original == program)
            lent = {top for top in resources.values() if self._borrow(tree, top, originals[top])}
            payload = Payload(
                kind=kind,
                program=str(program) if kind == "command" else program.name,
                splits=splits,
                test_apk=test_apk,
                resources=resources,
                files={inside: self._describe(path) for inside, path in tree.files.items()},
                links=tree.links,
                folders=tree.empty,
            )
            sources = {
                inside: self.pins.pin(path, payload.files[inside]) if self.pins else path
                for inside, path in tree.files.items()
            }
        except OSError as error:
            problem = f"cannot read {error.filename}: {error.strerror}. Mend or remove it"
            raise variant.error(problem=problem) from None
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise variant.error(problem=f"{problem}. Mend or remove it") from None
        local = LocalPayload(
            payload, sources, self.checkout.root, originals, self._symbols(variant)
        )
        return replace(
            local,
            # A folder whose files are in two places can only be launched as a copy.
            originals={top: path for top, path in originals.items() if top not in lent},
            foreign={top: originals[top] for top in self._foreign(variant, local, code)},
            relocation=self.checkout.relocation,
            installed=program if kind == "binary" and _is_in_virtualenv(program) else None,
        )

    def _borrow(self, tree: "_Tree", top: str, folder: Path) -> bool:
        """Add what head's copy of a folder has, and this one lacks because git ignores it."""
        lender = self.checkout.lender(folder)
        if not (lender and folder.is_dir() and lender.is_dir()):
            return False
        listed = git.ask(lender, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
        names = (name.rstrip("/") for name in (listed or "").split("\0") if name)
        missing = [n for n in names if not ("__pycache__" in n or os.path.lexists(folder / n))]
        for name in missing:
            tree.add(f"{top}/{name}", lender / name, keep_links=False)
        return bool(missing)

    def _foreign(self, variant: Variant, local: LocalPayload, code: set[str]) -> list[str]:
        """List the originals that can change with no commit, as they live on the runner."""
        checkout, payload = self.checkout, local.payload
        resources = {
            top: all(checkout.holds(local.original(path).resolve()) for path in payload.under(top))
            for name, top in payload.resources.items()
            if not variant.benchmark.resources[name].url
        }
        # A build tool may link to its outputs, as Bazel does; a model is often a link to a store.
        held = resources | {top: checkout.holds(local.original(top)) for top in sorted(code)}
        if not any(held.values()):  # With nothing of the checkout, the program is what was built.
            held |= dict.fromkeys(code, True)
        return [top for top, is_held in held.items() if not is_held]

    def _loaded_by(self, variant: Variant, declared: list[Path]) -> list[Path]:
        """List the libraries that the program finds in the workspace without being told."""
        checkout, beside = self.checkout, declared[0].parent

        def in_this_checkout(folder: Path) -> Path:
            return folder if folder.is_relative_to(checkout.root) else checkout.locate(str(folder))

        def is_ours(library: Path) -> bool:
            return checkout.holds(library) or library.is_relative_to(beside)

        folders = [checkout.root / folder for folder in search_path(variant.env({}))]
        key = (*declared, *folders)
        if key not in self._loaded:
            self._loaded[key] = libraries_near(
                *declared, first=folders, moved=in_this_checkout, wanted=is_ours
            )
        return self._loaded[key]

    def _program(self, variant: Variant) -> tuple[PayloadKind, Path]:
        key, written = variant.benchmark.program_key, variant.fill(variant.benchmark.program)
        bare = key == "binary" and "/" not in written
        if bare and not os.path.isfile(self.checkout.locate(written)) and shutil.which(written):  # noqa: PTH113
            return "command", Path(written)
        lender = self.checkout.lender(self.checkout.locate(written))
        borrow = bool(lender and _is_in_virtualenv(lender))
        path = self._existing(variant, (key,), variant.benchmark.program, borrow=borrow)
        if key != "app" and not path.is_file():
            raise variant.error(key, problem=f"{path} is not a file. Name the program itself")
        if key == "binary" and (right := program_key(path.name)) != key:
            raise variant.error(key, problem=f"{path.name} is an app. Give it as `{right}:`")
        return key, path

    def _libraries(self, variant: Variant) -> list[Path]:
        return self._matching(variant, "libraries", variant.benchmark.libraries, Path.is_file)

    def _symbols(self, variant: Variant) -> tuple[Path, ...]:
        """Base can be launched without its own, and then only has no names."""
        try:
            return tuple(self._matching(variant, "symbols", variant.benchmark.symbols, Path.exists))
        except DevbenchError:
            if self.checkout.head_root:
                return ()
            raise

    def _matching(
        self, variant: Variant, key: str, patterns: Sequence[str], fits: Callable[[Path], bool]
    ) -> list[Path]:
        paths = []
        for pattern in map(variant.fill, patterns):
            exact = self.checkout.locate(pattern)
            root = self.checkout.root
            relative = str(exact.relative_to(root) if exact.is_relative_to(root) else exact)
            found = PathPatterns([relative]).under(root)
            files = [path for path in [exact, *sorted(root / p for p in found)] if fits(path)]
            if not files:
                problem = f"no file matches {exact}. Build it first, or correct the pattern"
                raise variant.error(key, problem=problem)
            paths += files
        return paths

    def _resource(self, variant: Variant, name: str, resource: Resource) -> tuple[Path, str]:
        """Where it lies, and its file name."""
        if resource.url and resource.sha256:
            try:
                path = cache.download(resource.url, resource.sha256)
            except DevbenchError as error:
                raise variant.error("resources", name, problem=str(error)) from None
            file_name = PurePosixPath(unquote(urlsplit(resource.url).path)).name
            return path, name if file_name in ("", "..") else file_name
        path = self._existing(variant, ("resources", name), resource.path or "", borrow=True)
        if resource.sha256 and (not path.is_file() or sha256_of(path) != resource.sha256):
            problem = f"{path} does not have this sha256. Fetch it again, or correct the hash"
            raise variant.error("resources", name, "sha256", problem=problem)
        return path, name if path.name in ("", "..") or path == self.checkout.root else path.name

    def _existing(
        self, variant: Variant, keys: tuple[str, ...], written: str, *, borrow: bool = False
    ) -> Path:
        path = self.checkout.locate(variant.fill(written))
        # A model or a virtualenv is seldom in git, so that a second checkout seldom has it.
        if borrow and not os.path.exists(path):  # noqa: PTH110
            path = self.checkout.lender(path) or path
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name too long)
            fix = "Build or fetch it first, or correct the path"
            if variant.suite.origin.file:
                fix += ", which is relative to the config file"
            raise variant.error(*keys, problem=f"there is no {path}. {fix}")
        return path

    def _describe(self, path: Path) -> PayloadFile:
        if path not in self._described:
            stat = path.stat()
            self._described[path] = PayloadFile(
                sha256=sha256_of(path), size=stat.st_size, executable=bool(stat.st_mode & 0o100)
            )
        return self._described[path]


def _is_in_virtualenv(program: Path) -> bool:
    return (program.parent.parent / "pyvenv.cfg").is_file()


def _place(originals: dict[str, Path], path: Path, name: str, role: str) -> str:
    """Give a file its place in the payload: its own name, unless another file has that."""
    inside = name
    while inside in originals and not originals[inside].samefile(path):
        inside = f"{role}-{inside}"
    originals.setdefault(inside, path)
    return inside


@dataclass
class _Tree:
    files: dict[str, Path] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    empty: list[str] = field(default_factory=list)

    def add(
        self, inside: str, path: Path, *, keep_links: bool, above: tuple[Path, ...] = ()
    ) -> None:
        if _as_utf8(inside) != inside:
            raise OSError(0, "its name is not UTF-8", _as_utf8(str(path)))
        if keep_links and above and path.is_symlink():
            self.links[inside] = str(path.readlink())
        elif path.is_file():
            self.files[inside] = path
        elif not path.is_dir():
            raise OSError(0, "it is a broken link, or neither a file nor a folder", path)
        elif (real := path.resolve()) in above:
            raise OSError(0, "it is a link to a folder that holds it", path)
        elif children := sorted(child for child in path.iterdir() if child.name != ".git"):
            for child in children:
                self.add(
                    f"{inside}/{child.name}", child, keep_links=keep_links, above=(*above, real)
                )
        else:
            self.empty.append(inside)


def _as_utf8(text: str) -> str:
    return text.encode(errors="replace").decode()
