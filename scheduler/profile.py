"""A profile: one scheduler name, and the plugins at each extension point."""

from dataclasses import dataclass

from kubesim.scheduler.extenders.extender import Extender
from kubesim.scheduler.plugin import Plugin

# Each extension point, by its name in the configuration, and the methods by which a plugin extends it.
EXTENSION_POINTS = {
    "preEnqueue": ("pre_enqueue",),
    "queueSort": ("sort_key",),
    "preFilter": ("pre_filter",),
    "filter": ("filter",),
    "postFilter": ("post_filter",),
    "preScore": ("pre_score",),
    "score": ("score",),
    "reserve": ("reserve", "unreserve"),
    "permit": ("permit",),
    "preBind": ("pre_bind",),
    "bind": ("bind",),
    "postBind": ("post_bind",),
}


def extends(plugin: type[Plugin], point: str) -> bool:
    return any(getattr(plugin, method) is not getattr(Plugin, method) for method in EXTENSION_POINTS[point])


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    plugins: dict[str, Plugin]
    at: dict[str, list[Plugin]]  # by extension point, in the order they run
    weights: dict[str, int]  # of the score plugins
    percentage_of_nodes: int = 0  # 0 adapts to the cluster's size
    extenders: tuple[Extender, ...] = ()

    @property
    def compares_nodes(self) -> bool:
        """If not, the search ends at the first feasible node."""
        return bool(self.at["score"]) or any(
            "filter" in each.verbs or "prioritize" in each.verbs for each in self.extenders
        )


@dataclass(frozen=True)
class Setup:
    """A configuration, ready to run."""

    profiles: dict[str, Profile]
    initial_backoff: float = 1
    max_backoff: float = 10
