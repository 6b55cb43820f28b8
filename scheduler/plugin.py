"""The interface of every plugin, built in or not. A plugin extends the points whose methods it overrides."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource
from kubesim.kube.writes import Write
from kubesim.scheduler.arrays import Ints, Mask
from kubesim.scheduler.changes import Change, Trigger
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.pod_info import PodInfo

if TYPE_CHECKING:
    from kubesim.scheduler.cycle import Cycle
    from kubesim.scheduler.handle import Handle
    from kubesim.scheduler.verdicts import Verdicts

MAX_NODE_SCORE = 100


class Skip(Enum):
    """This plugin has nothing to say about this pod: its filter, score or bind is not run."""

    SKIP = "skip"


SKIP = Skip.SKIP


class Rejection(NamedTuple):
    """The nodes that a filter turns down for one reason."""

    reason: str  # Kubernetes' wording, which the pod's message counts
    nodes: Mask
    resolvable: bool | Mask = False  # whether evicting pods from the node could cure it
    detail: Callable[[int], str] | None = None  # the specifics for the node at a position; called only to explain


@dataclass(frozen=True)
class Refusal:
    """The pod as a whole is turned down."""

    message: str
    resolvable: bool = False


@dataclass(frozen=True)
class OnlyNodes:
    names: Collection[str]


@dataclass(frozen=True)
class Wait:
    """Holds the pod until the plugin calls `handle.allow` or `handle.reject`, or the time is up."""

    seconds: float
    finishing: bool = True  # whether settling waits for it
    message: str = ""  # why the pod is turned down when the time is up


@dataclass(frozen=True)
class Remedy:
    """What PostFilter did about a pod that fits nowhere."""

    message: str = ""
    nominated: str | None = None  # a node to hold for the pod; "" gives up the one it holds, None leaves it
    victims: tuple[PodInfo, ...] = ()
    final: bool = False  # no later plugin is asked, and this message stands alone


class Plugin:
    name: ClassVar[str]  # in the configuration; the class's own unless it states another
    defaults: ClassVar[Object | None] = None  # its arguments, each with its default; None takes any as they come
    watches: ClassVar[tuple[Resource, ...]] = ()  # the kinds that `observe` and the handle's look-ups see
    # What may help a pod that this plugin rejected. None means any change at all.
    retry_on: ClassVar[Collection[Trigger | Resource] | None] = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.name = vars(cls).get("name", cls.__name__)

    def __init__(self, args: Object, handle: "Handle") -> None:
        """`args` are the profile's `pluginConfig` for this plugin, with defaults. Raising refuses the configuration."""
        self.args = args
        self.handle = handle

    def observe(self, change: Change) -> None:
        """Called for each existing object of a kind in `watches`, then for each change, once the cache shows it."""

    def could_help(self, pod: PodInfo, change: Change) -> bool:
        """Narrows `retry_on` for one rejected pod."""
        return True

    def pre_enqueue(self, pod: PodInfo) -> Refusal | None:
        """Keeps the pod out of the queue until it changes, something in `retry_on` does, or `handle.recheck`."""
        return None

    def sort_key(self, pod: PodInfo, queued_at: float) -> tuple[Any, ...]:
        """The lowest key is tried first; equal keys in the order they were queued."""
        return (queued_at,)

    def pre_filter(self, cycle: "Cycle") -> Refusal | OnlyNodes | Skip | None:
        return None

    def filter(self, cycle: "Cycle", nodes: NodeView) -> Iterable[Rejection]:
        """May run several times in a cycle, on different views."""
        return ()

    def post_filter(self, cycle: "Cycle", verdicts: "Verdicts") -> Remedy:
        """`verdicts` cover the whole table. The first plugin to nominate a node is the last one asked."""
        return Remedy()

    def pre_score(self, cycle: "Cycle", nodes: NodeView) -> Skip | None:
        return None

    def score(self, cycle: "Cycle", nodes: NodeView) -> Ints:
        """Of the feasible nodes. Unless `normalize_score` is overridden, from 0 to MAX_NODE_SCORE."""
        raise NotImplementedError

    def normalize_score(self, cycle: "Cycle", nodes: NodeView, scores: Ints) -> Ints:
        return scores

    def reserve(self, cycle: "Cycle", node: str) -> Refusal | None:
        return None

    def unreserve(self, cycle: "Cycle", node: str) -> None:
        """Called for every Reserve plugin, in reverse order, when any later step fails."""

    def permit(self, cycle: "Cycle", node: str) -> Refusal | Wait | None:
        return None

    def pre_bind(self, cycle: "Cycle", node: str) -> Refusal | Wait | None:
        return None

    def bind(self, cycle: "Cycle", node: str) -> Write | Skip:
        """The first plugin that does not skip supplies the write that binds the pod."""
        return SKIP

    def post_bind(self, cycle: "Cycle", node: str) -> None:
        pass


def scale_to_best(scores: Ints, *, reverse: bool = False) -> Ints:
    """Kubernetes' usual normalisation: the highest score becomes MAX_NODE_SCORE, or with `reverse` becomes 0."""
    best = int(scores[scores.argmax()])
    scaled = scores * MAX_NODE_SCORE // best if best > 0 else scores
    return MAX_NODE_SCORE - scaled if reverse else scaled
