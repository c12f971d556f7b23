"""How base is to be built: as its own workflow would build it, as far as that can be read."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from devbench.action.expansions import Expansion, filled_in
from devbench.action.job import Job, Plan
from devbench.github.build_steps import BuildStep, both_steps
from devbench.payloads.building import Recipe
from devbench.payloads.environments import environment_digest
from devbench.results.build import Manifest
from devbench.results.reasons import Code, Reason

NOT_SHOWN = "<as in the workflow>"
"""For an input whose text the checkout does not have."""


@dataclass(frozen=True)
class BaseRecipe:
    recipe: Recipe
    command: Expansion
    is_own: bool = True
    """Whether the command is known to be the one that base's own run had."""
    reasons: list[Reason] = field(default_factory=list)
    """What the report is to say, if base is built so."""

    def made(self, stored: Manifest) -> bool:
        """Whether a stored build is what building would give. It always had base's own command."""
        same_command = not self.is_own or stored.command_digest == self.command.digest
        return same_command and stored.environment_digest == self.recipe.environment


def as_head(job: Job, plan: Plan, commit: str) -> BaseRecipe:
    """With this job's command and variables, and the runner's builds that this run may use."""
    event, top, command = job.event(plan), plan.checkout or Path.cwd(), plan.inputs.build
    recipe = Recipe(
        top,
        commit,
        command,
        environment_digest(command, {}, top),
        shelf="trusted" if event.measures_branch else "pull-request",
        scratch=job.folder / "base" if event.runs_fork else None,
    )
    return BaseRecipe(recipe, plan.expansion("build"))


def as_itself(heads: BaseRecipe, checkout: Path, running: str) -> BaseRecipe:
    """Undo what head changed in the workflow. `checkout` is base's, and `running` the file."""
    recipe, top = heads.recipe, heads.recipe.folder
    files = [_text(folder / running) for folder in (checkout, top)]
    steps = both_steps(checkout, top, running, heads.command.written)
    if files[0] != files[1] or (steps and steps[0] != steps[1]):
        recipe = replace(recipe, owner=os.environ.get("GITHUB_REF") or recipe.commit)
    changed = [Code.WORKFLOW_CHANGED(file=running)]
    if not steps:
        # A workflow that did not use the action yet had no way of its own.
        is_unread = files[0] != files[1] and not heads.command.written and b"devbench" in files[0]
        return BaseRecipe(recipe, heads.command, is_own=False, reasons=changed * is_unread)
    base, head = steps
    known = [heads.command, *(_expansion(head, name) for name in head.variables)]
    names = {name for name, _ in base.variables.items() ^ head.variables.items()}
    own = {name: filled_in(base.variables[name], known) for name in names & base.variables.keys()}
    variables = dict.fromkeys(names - own.keys()) | {k: v for k, v in own.items() if v is not None}
    same_setting = base.setting == head.setting
    reasons = [] if same_setting and None not in own.values() else changed
    command, text = heads.command, filled_in(base.command, known)
    if base.command != head.command:
        code = Code.BASE_BUILT_AS_HEAD if text is None else Code.BUILD_CHANGED
        reasons = [*reasons, code(base=base.command, head=head.command)]
        command = command if text is None else Expansion(text, [base.command])
    environment = environment_digest(command.expanded, variables, top)
    recipe = replace(recipe, command=command.expanded, environment=environment, variables=variables)
    return BaseRecipe(recipe, command, same_setting and text is not None, reasons)


def changed_command(base: Manifest, head: Expansion) -> dict[str, str] | None:
    """The two commands as they may be shown, if a stored build had another."""
    if base.command_digest is None:  # It was stored as it ran, and so is never shown.
        same, before = base.command in (None, head.expanded), NOT_SHOWN
    else:
        same, before = base.command_digest == head.digest, base.command or NOT_SHOWN
    after = head.written or NOT_SHOWN
    if before == after:
        before, after = (
            f"{before} # {(base.command_digest or '')[:7]}",
            f"{after} # {head.digest[:7]}",
        )
    return None if same else {"base": before, "head": after}


def _expansion(step: BuildStep, variable: str) -> Expansion:
    return Expansion(os.environ.get(variable, "").strip(), [step.variables[variable].strip()])


def _text(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
