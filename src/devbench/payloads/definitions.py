"""What a build keeps of a benchmark's config: its args and env, and its policies."""

import re
from dataclasses import replace
from itertools import pairwise

from devbench.results.build import MetricRule, Policies
from devbench.results.invocation import FOLDER, Invocation
from devbench.suite import Variant
from devbench.suite.config import MetricSettings
from devbench.suite.quantities import Amount
from devbench.system import log

_SHARED_KEYS = ("threshold", "margin", "gate", "better", "exact")


def invocation_of(variant: Variant) -> Invocation | None:
    """Return its args and env; None if they hold a secret, which no artifact or report may."""
    # No argument can hold a NUL, so a pair of them marks a place until the braces are doubled.
    places = {name: f"\0{name}\0" for name in variant.benchmark.resources}
    args, env = variant.args(places, f"\0{FOLDER}\0"), variant.env(places, f"\0{FOLDER}\0")
    options = [*pairwise(args), *(arg.partition("=")[::2] for arg in args)]
    log.hide_secrets({name.replace("-", "_"): text for name, text in options if name[:1] == "-"})
    log.hide_secrets(env)
    if any(log.masked(text) != text for text in (*args, *env.values())):
        return None
    return Invocation(
        arguments=[_template(arg) for arg in args],
        variables={name: _template(value) for name, value in env.items()},
    )


def _template(text: str) -> str:
    return re.sub(r"\0(.*?)\0", r"{\1}", text.replace("{", "{{").replace("}", "}}"))


def policies_of(variant: Variant) -> Policies:
    return Policies(
        suite_threshold=variant.suite.config.threshold,
        suite_margin=variant.suite.config.margin,
        threshold=variant.benchmark.threshold,
        margin=variant.benchmark.margin,
        metrics={
            pattern: MetricRule(
                **{key: getattr(settings, key) for key in _SHARED_KEYS},
                at_least=settings.at_least.value if settings.at_least else None,
                at_least_unit=settings.at_least.unit if settings.at_least else "",
            )
            for pattern, settings in variant.benchmark.metrics.items()
        },
    )


def under_policies(variant: Variant, policies: Policies) -> Variant:
    """Return the variant as it would be with a build's policies in place of its own."""
    metrics = {
        pattern: MetricSettings().model_copy(
            update={key: getattr(rule, key) for key in _SHARED_KEYS}
            | {"at_least": rule.at_least and Amount(rule.at_least, rule.at_least_unit)}
        )
        for pattern, rule in policies.metrics.items()
    }
    own = variant.benchmark.model_copy(
        update={"threshold": policies.threshold, "margin": policies.margin, "metrics": metrics}
    )
    config = variant.suite.config.model_copy(
        update={
            "threshold": policies.suite_threshold,
            "margin": policies.suite_margin,
            "benchmarks": {variant.name: own},
        }
    )
    return replace(variant, suite=replace(variant.suite, config=config))
