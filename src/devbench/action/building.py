"""The `build` input: the steps that run it for head and for base. Neither is given the token."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from devbench.action.job import Job, Plan
from devbench.github import workflow
from devbench.jobs.request import Request
from devbench.payloads.bases import FromBuild, FromCheckout, UnpairableError
from devbench.payloads.build_outputs import BuildOutput, are_in_doubt, require_apart
from devbench.payloads.building import BuildError, BuiltTree, Recipe, built, run_command
from devbench.payloads.collecting import Checkout, Collector
from devbench.results import stored
from devbench.results.build import Build
from devbench.results.bundle import LOGS
from devbench.results.payload import LocalPayload
from devbench.results.reasons import Code
from devbench.suite import Variant, expand
from devbench.system import log
from devbench.system.errors import DevbenchError

BASE_LOG = "base-build.log"
_BEGAN, _ENDED = "build-began", "build-ended"
"""Files whose times say when head was built."""
_QUOTED_CHARACTERS = 500
_KEPT_BYTES = 256 << 10

Payloads = list[tuple[Variant, LocalPayload]]


def build_head() -> None:
    job = Job.from_environment()
    with job.step() as plan:
        (job.folder / _BEGAN).touch()
        try:
            with workflow.commands_stopped():
                run_command(plan.inputs.build, _top(plan), job.folder / "build.log", _echo)
        except BuildError as error:
            ending = error.output[-_QUOTED_CHARACTERS:]
            raise DevbenchError(f"Head does not build. {error.problem}\n{ending}".strip()) from None
        (job.folder / _ENDED).touch()
        workflow.set_outputs({"ready": "true"})


def build_base() -> None:
    """Build the checkout that the search fetched, unless this runner has built it alike before."""
    job = Job.from_environment()
    with job.step() as plan:
        assert plan.base_recipe
        commit = plan.base_recipe.commit
        print(f"No stored build serves as base, so {commit[:7]} is built here.", flush=True)
        try:
            with workflow.commands_stopped():
                _build_like_head(job, plan, plan.base_recipe)
        except BuildError as error:
            give_up_base(job, plan, commit, error)
            workflow.set_outputs({"failed": "true"})


def _build_like_head(job: Job, plan: Plan, recipe: Recipe) -> None:
    """Raises `SharedOutputError` if the two builds wrote one file."""
    request, top = plan.inputs.request(plan.commit), _top(plan)
    began, ended = ((job.folder / marker).stat().st_mtime_ns for marker in (_BEGAN, _ENDED))
    heads = payloads_of(request)
    head = BuildOutput.of(BuiltTree(top, False, began, ended), heads)
    for since in (0, began):
        with built(recipe, _echo, since=since) as tree:
            source = FromCheckout(_base_dir(job, plan, request, tree), request.suite)
            base = BuildOutput.of(tree, source.payloads(variant for variant, _ in heads))
        if not (tree.reused and are_in_doubt(base, head, top)):
            break
    require_apart(base, head, top)
    if tree.reused:
        print("This runner has built it before.")


def give_up_base(job: Job, plan: Plan, commit: str, error: BuildError) -> None:
    """Record that base cannot be built, and keep the end of its log beside the results."""
    whole = error.output
    with suppress(OSError, DevbenchError):
        if error.log_file:
            whole = log.end_of(error.log_file, _KEPT_BYTES)
        stored.write_text(whole, job.results / LOGS / BASE_LOG)
    ending = error.output[-_QUOTED_CHARACTERS:]
    plan.no_baseline = Code.BASE_NOT_BUILT(commit=commit, error=error.problem, log=ending)
    plan.baseline = plan.base_recipe = None
    workflow.annotate("warning", f"Base, {commit[:7]}, does not build. {error.problem}")


@contextmanager
def built_base(job: Job, plan: Plan, request: Request) -> Iterator[Path]:
    """Yield the folder that serves as `base-dir`. No other job removes it meanwhile."""
    assert plan.base_recipe
    with built(plan.base_recipe, _echo) as tree:
        yield _base_dir(job, plan, request, tree)


def _base_dir(job: Job, plan: Plan, request: Request, tree: BuiltTree) -> Path:
    root, top = request.suite.root.resolve(), _top(plan)
    if top == root or not top.is_relative_to(root):
        return tree.top
    # The suite's paths begin above the checkout, so base's gets the same place.
    link = job.folder / "base-workspace" / top.relative_to(root)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(tree.top)
    return job.folder / "base-workspace"


def payloads_of(request: Request) -> Payloads:
    """Head's. If the build left a file out, this raises before base is built in vain."""
    collector = Collector(Checkout(request.suite.root))
    variants = expand(request.suite, request.selection.only, request.selection.shard)
    return [(variant, collector.collect(variant)) for variant in variants]


def serves(build: Build, heads: Payloads) -> bool:
    """Whether a stored build can be launched. It holds no command on PATH, nor every big file."""
    source = FromBuild(build)
    try:
        for variant, head in heads:
            source.payload_for(variant, head)
    except UnpairableError:
        return False
    return True


def has_heads_toolchain(build: Build, heads: Payloads) -> bool:
    """Of a stored build that serves."""
    source = FromBuild(build)
    bases = filter(None, (source.payload_for(variant, head) for variant, head in heads))
    return all(one.code is not Code.TOOLCHAINS_DIFFER for base in bases for one in base.reasons)


def _top(plan: Plan) -> Path:
    return plan.checkout or Path.cwd()


def _echo(text: str) -> None:
    print(text, end="", flush=True)
