"""Keeps the status of each ResourceQuota. Admission raises the usage; only this lowers it."""

from collections.abc import Iterable, Iterator

from kubesim.controllers.controller import Controller, LookAgain, Step, World
from kubesim.kube import quota as accounting
from kubesim.kube import writes
from kubesim.kube.cache import by_namespace
from kubesim.kube.clock import parse_timestamp
from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import Key, Object, is_terminating, key_of
from kubesim.kube.quantity import Quantity, parse_quantity
from kubesim.kube.resources import CLAIMS, CRDS, PODS, RESOURCE_QUOTAS, SERVICES, Resource

RESOURCE_CLAIMS = Resource("resource.k8s.io/v1", "resourceclaims", "ResourceClaim", True)

Usage = dict[str, Quantity]


class _Ledger:
    """What each object adds to one quota, so that a change costs the same however many there are."""

    def __init__(self, quota: Object, limited: dict[str, Resource]) -> None:
        self.quota = quota
        self.resources = dict.fromkeys(limited.values())
        self.used: Usage = dict.fromkeys(limited, Quantity(0))
        self.lapses: dict[Key, float] = {}  # when each terminating pod stops counting
        self._shares: dict[tuple[Resource, Key], Usage] = {}

    def enter(self, resource: Resource, key: Key, obj: Object | None, now: float) -> bool:
        """True if the quota needs another look."""
        usage = accounting.usage_of(resource, obj, now) if obj and accounting.covers(self.quota, resource, obj) else {}
        share = {name: amount for name, amount in usage.items() if name in self.used}
        earlier = self._shares.pop((resource, key), {})
        if share:
            self._shares[resource, key] = share
        if resource == PODS:
            self.lapses.pop(key, None)
            if obj and share and is_terminating(obj) and accounting.holds_resources(obj, now):
                grace = obj["metadata"].get("deletionGracePeriodSeconds", 0)
                if (lapse := parse_timestamp(obj["metadata"]["deletionTimestamp"]) + grace + 1) > now:
                    self.lapses[key] = lapse
        if share != earlier:
            accounting.add(self.used, {name: each._replace(nanos=-each.nanos) for name, each in earlier.items()})
            accounting.add(self.used, share)
        return share != earlier or key in self.lapses


class QuotaStatus(Controller):
    name = "resourcequota-controller"
    watches = (RESOURCE_QUOTAS, PODS, SERVICES, CLAIMS, RESOURCE_CLAIMS)
    idle_without = RESOURCE_QUOTAS
    watches_everything = True

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._ledgers: dict[str, dict[str, _Ledger]] = {}  # by namespace and name

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterable[Key]:
        if not self._ledgers and resource != RESOURCE_QUOTAS:
            return ()
        if resource == CRDS:
            self._ledgers.clear()
            return list(self.cache.all(RESOURCE_QUOTAS))
        obj = new or old
        assert obj
        key, now = key_of(obj), self.clock.now()
        ledgers = self._ledgers.get(key[0], {})
        if resource == RESOURCE_QUOTAS and not (old and new and old["spec"] == new["spec"]):
            ledgers.pop(key[1], None)
        changed = [
            (key[0], name)
            for name, ledger in ledgers.items()
            if resource in ledger.resources and ledger.enter(resource, key, new, now)
        ]
        return [*changed, key] if resource == RESOURCE_QUOTAS else changed

    def reconcile(self, key: Key) -> Iterator[Step]:
        quota, now = self.cache.all(RESOURCE_QUOTAS).get(key), self.clock.now()
        if quota is None or is_dormant(quota):
            return
        ledgers = self._ledgers.setdefault(key[0], {})
        ledger = ledgers[key[1]] = ledgers.get(key[1]) or self._count(quota)
        for pod in [pod for pod, lapse in ledger.lapses.items() if lapse <= now]:
            ledger.enter(PODS, pod, self.cache.all(PODS).get(pod), now)
        if ledger.lapses:
            yield LookAgain(min(ledger.lapses.values()))
        hard, old = quota["spec"].get("hard", {}), quota["status"]
        recorded = {name: parse_quantity(text).nanos for name, text in old.get("used", {}).items()}
        if hard != old.get("hard", {}) or recorded != {name: each.nanos for name, each in ledger.used.items()}:
            used = {name: str(each) for name, each in ledger.used.items()}
            status = {part: writes.replacing(old.get(part), new) for part, new in (("hard", hard), ("used", used))}
            yield writes.amend(RESOURCE_QUOTAS, quota, {"status": status}, "status")

    def _count(self, quota: Object) -> _Ledger:
        limited = {
            name: resource
            for name in quota["spec"].get("hard", ())
            if (resource := self.world.kinds.named(accounting.resource_limited_by(name) or ""))
        }
        ledger, now = _Ledger(quota, limited), self.clock.now()
        for resource in ledger.resources:
            for obj in self.cache.find(resource, by_namespace, quota["metadata"]["namespace"]):
                ledger.enter(resource, key_of(obj), obj, now)
        return ledger
