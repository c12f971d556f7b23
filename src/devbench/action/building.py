"""The `build` input: the steps that run it for head and for base. Neither is given the token."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from devbench.action.job import Job, Plan
from devbench.github import workflow
from devbench.github.definitions import changed_build
from devbench.jobs.request import Request
from devbench.payloads.bases import FromBuild, UnpairableError
from devbench.payloads.building import BuildError, Recipe, built, run_command
from devbench.payloads.collecting import Checkout, Collector
from devbench.results import stored
from devbench.results.build import Build
from devbench.results.bundle import LOGS
from devbench.results.payload import LocalPayload
from devbench.results.reasons import Code, Reason
from devbench.suite import Variant, expand
from devbench.system import log
from devbench.system.errors import DevbenchError

BASE_LOG = "base-build.log"
_QUOTED_CHARACTERS = 500
_KEPT_BYTES = 256 << 10

Payloads = list[tuple[Variant, LocalPayload]]


def build_head() -> None:
    job = Job.from_environment()
    with job.step() as plan:
        try:
            with workflow.commands_stopped():
                run_command(plan.inputs.build, _top(plan), job.folder / "build.log", _echo)
        except BuildError as error:
            ending = error.output[-_QUOTED_CHARACTERS:]
            raise DevbenchError(f"Head does not build. {error.problem}\n{ending}".strip()) from None
        workflow.set_outputs({"ready": "true"})


def build_base() -> None:
    """Build the checkout that the search fetched, unless this runner has built it before."""
    job = Job.from_environment()
    with job.step() as plan:
        commit = _base_commit(plan)
        print(f"No artifact serves as base, so {commit[:7]} is built here.", flush=True)
        try:
            with workflow.commands_stopped(), built(recipe(job, plan, commit), _echo) as tree:
                if tree.reused:
                    print("This runner has built it before.")
                plan.reasons += _unmeasured_change(job, plan, tree.top)
        except BuildError as error:
            give_up_base(job, plan, commit, error)
            workflow.set_outputs({"failed": "true"})


def _unmeasured_change(job: Job, plan: Plan, base: Path) -> list[Reason]:
    written, running = plan.expansion("build").written, job.event(plan).workflow
    before = written and changed_build(base, _top(plan), running, written)
    return [Code.BASE_BUILT_AS_HEAD(base=before, head=written)] if before else []


def give_up_base(job: Job, plan: Plan, commit: str, error: BuildError) -> None:
    """Record that base cannot be built, and keep the end of its log beside the results."""
    whole = error.output
    with suppress(OSError, DevbenchError):
        if error.log_file:
            whole = log.end_of(error.log_file, _KEPT_BYTES)
        stored.write_text(whole, job.results / LOGS / BASE_LOG)
    ending = error.output[-_QUOTED_CHARACTERS:]
    plan.no_baseline = Code.BASE_NOT_BUILT(commit=commit, error=error.problem, log=ending)
    plan.baseline, plan.builds_base = None, False
    workflow.annotate("warning", f"Base, {commit[:7]}, does not build. {error.problem}")


def recipe(job: Job, plan: Plan, commit: str) -> Recipe:
    """How to build `commit`, and which of the runner's builds this run may use or add to."""
    event = job.event(plan)
    return Recipe(
        _top(plan),
        commit,
        plan.inputs.build,
        shelf="trusted" if event.measures_branch else "pull-request",
        scratch=job.folder / "base" if event.runs_fork else None,
    )


@contextmanager
def built_base(job: Job, plan: Plan, request: Request) -> Iterator[Path]:
    """Yield the folder that serves as `base-dir`. No other job removes it meanwhile."""
    with built(recipe(job, plan, _base_commit(plan)), _echo) as tree:
        root, top = request.suite.root.resolve(), _top(plan)
        if top == root or not top.is_relative_to(root):
            yield tree.top
            return
        # The suite's paths begin above the checkout, so base's gets the same place.
        link = job.folder / "base-workspace" / top.relative_to(root)
        link.parent.mkdir(parents=True)
        link.symlink_to(tree.top)
        yield job.folder / "base-workspace"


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


def _top(plan: Plan) -> Path:
    return plan.checkout or Path.cwd()


def _base_commit(plan: Plan) -> str:
    assert plan.baseline
    assert plan.baseline.commit
    return plan.baseline.commit


def _echo(text: str) -> None:
    print(text, end="", flush=True)
