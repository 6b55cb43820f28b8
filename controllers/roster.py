"""Every controller."""

from kubesim.controllers.budgets import BudgetStatus
from kubesim.controllers.controller import Controller
from kubesim.controllers.event_expiry import EventExpiry
from kubesim.controllers.garbage import GarbageCollector
from kubesim.controllers.kubelet.nodes import NodeKubelet
from kubesim.controllers.kubelet.pods import PodKubelet
from kubesim.controllers.namespaces import DefaultAccounts, NamespaceEmptier
from kubesim.controllers.nodes.eviction import TaintEviction
from kubesim.controllers.nodes.lifecycle import NodeTaints, StrandedPods
from kubesim.controllers.nodes.orphans import OrphanedPods
from kubesim.controllers.quotas import QuotaStatus
from kubesim.controllers.storage.claims import ClaimBinder
from kubesim.controllers.storage.ephemeral import EphemeralVolumes
from kubesim.controllers.storage.protection import AttributesClassProtection, ClaimProtection, VolumeProtection
from kubesim.controllers.storage.volumes import VolumeReclaimer
from kubesim.controllers.workloads import WORKLOAD_CONTROLLERS
from kubesim.kube.errors import UserError

CONTROLLERS: tuple[type[Controller], ...] = (
    NodeKubelet,
    PodKubelet,
    VolumeReclaimer,
    ClaimBinder,
    ClaimProtection,
    VolumeProtection,
    AttributesClassProtection,
    EphemeralVolumes,
    NodeTaints,
    StrandedPods,
    TaintEviction,
    OrphanedPods,
    GarbageCollector,
    NamespaceEmptier,
    DefaultAccounts,
    BudgetStatus,
    QuotaStatus,
    EventExpiry,
    *WORKLOAD_CONTROLLERS,
)


# kube-controller-manager's older names, where one is not simply the name without "-controller".
_ALIASES = {
    "garbagecollector": GarbageCollector.name,
    "nodelifecycle": NodeTaints.name,
    "podgc": OrphanedPods.name,
    "pv-protection": VolumeProtection.name,
    "pvc-protection": ClaimProtection.name,
}


def chosen_controllers(choice: str) -> list[type[Controller]]:
    """Reads `--controllers` as kube-controller-manager does: `*`, `name` and `-name`, with commas between."""
    known = sorted({controller.name for controller in CONTROLLERS})
    spellings = {spelling: name for name in known for spelling in (name, name.removesuffix("-controller"))} | _ALIASES
    words = [word.strip() for word in choice.split(",") if word.strip()]
    enabled: dict[str, bool] = {}
    for word in words:
        if name := spellings.get(word.removeprefix("-")):
            enabled.setdefault(name, not word.startswith("-"))
        elif word != "*":
            raise UserError(f"--controllers: there is no controller {word!r}; choose from {', '.join(known)}")
    return [each for each in CONTROLLERS if enabled.get(each.name, "*" in words)]
