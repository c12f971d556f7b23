"""What a build keeps of a benchmark's config: its args and env, and its policies."""

import re
from dataclasses import replace

from devbench.results.build import MetricRule, Policies
from devbench.results.invocation import CORES, FOLDER, Invocation
from devbench.suite import Variant
from devbench.suite.config import MetricSettings
from devbench.suite.quantities import Amount
from devbench.system import masking

_SHARED_KEYS = ("threshold", "margin", "gate", "better", "exact", "regex")


def hide_secrets_of(variant: Variant) -> None:
    """From now on, mask the secrets in its args, env and URLs, and in the suite's commands."""
    config, resources = variant.suite.config, variant.benchmark.resources
    places = {name: f"{{{name}}}" for name in resources}
    urls = [resource.url for resource in resources.values() if resource.url]
    # A matrix value names its case, whatever flag takes it.
    masking.hide_in_arguments([*variant.args(places), *urls], public=variant.params.values())
    masking.hide_secrets(variant.env(places))
    own = ((alias.setup or (), alias.teardown or ()) for alias in config.aliases.values())
    for setup, teardown in [(config.setup, config.teardown), *own]:
        masking.hide_in_command("\n".join([*setup, *teardown]))


def invocation_of(variant: Variant) -> Invocation | None:
    """Return its args and env; None if they hold a secret, which no artifact or report may."""
    # No argument can hold a NUL, so a pair of them marks a place until the braces are doubled.
    places = {name: f"\0{name}\0" for name in variant.benchmark.resources}
    given = f"\0{FOLDER}\0", f"\0{CORES}\0"
    args, env = variant.args(places, *given), variant.env(places, *given)
    hide_secrets_of(variant)
    if any(masking.masked(text) != text for text in (*args, *env.values())):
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
                statistic=list(settings.statistic or ()),
                limit=[(model, it.value, it.unit) for model, it in settings.limit.items()],
            )
            for pattern, settings in variant.benchmark.metrics.items()
        },
    )


def under_policies(variant: Variant, policies: Policies) -> Variant:
    """Return the variant as it would be with a build's policies in place of its own."""
    metrics = {
        pattern: _settings(rule, variant.benchmark.metrics.get(pattern, MetricSettings()))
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


def _settings(rule: MetricRule, heads: MetricSettings) -> MetricSettings:
    """What an older format did not keep is taken from head's entry for the same pattern."""
    known = {key: getattr(rule, key) for key in _SHARED_KEYS} | {
        "at_least": rule.at_least and Amount(rule.at_least, rule.at_least_unit),
        "limit": {model: Amount(value, unit) for model, value, unit in rule.limit},
        "statistic": tuple(rule.statistic or ()) or None,
    }
    if rule.statistic is None:
        known |= {"statistic": heads.statistic, "regex": heads.regex}
    return heads.model_copy(update=known)
