"""Builds the Events that components report."""

from collections import OrderedDict

from kubesim.kube import syntax, writes
from kubesim.kube.clock import Clock, micro_timestamp, timestamp
from kubesim.kube.objects import Object
from kubesim.kube.resources import EVENTS, Resource
from kubesim.kube.writes import Write

MAX_NOTE_BYTES = 1024
REMEMBERED_EVENTS = 4096


def reference_to(resource: Resource, obj: Object) -> Object:
    metadata, reference = obj["metadata"], {"kind": resource.kind, "apiVersion": resource.api_version}
    for key in ("namespace", "name", "uid", "resourceVersion"):
        if key in metadata:
            reference[key] = metadata[key]
    return reference


class EventRecorder:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._stamp = 0
        self._recent: OrderedDict[tuple[str, ...], Object] = OrderedDict()

    def event(
        self,
        source: str,
        resource: Resource,
        obj: Object,
        reason: str,
        message: str,
        *,
        warning: bool = False,
        action: str = "",
        related: Object | None = None,
    ) -> Write:
        """With an `action`, the Event has the newer form that the scheduler uses; without, the controllers' form."""
        now, metadata = self._clock.now(), obj["metadata"]
        # Names sort by time. The revision keeps them apart where a virtual clock stands still.
        self._stamp = max(self._stamp + 1, int(now * 1e9) + int(metadata["resourceVersion"]))
        name = f"{metadata['name'][:230].rstrip('.-')}.{self._stamp:x}"
        namespace = metadata.get("namespace", "default")
        event: Object = {
            "kind": "Event",
            "apiVersion": "v1",
            "metadata": {"name": name, "namespace": namespace},
            "involvedObject": reference_to(resource, obj),
            "reason": reason,
            "message": message,
            "source": {},
            "firstTimestamp": None,
            "lastTimestamp": None,
            "type": "Warning" if warning else "Normal",
            "eventTime": None,
            "reportingComponent": source,
            "reportingInstance": "",
        }
        if not action:
            moment = timestamp(now)
            event.update(source={"component": source}, firstTimestamp=moment, lastTimestamp=moment, count=1)
            return self._counted((source, metadata["uid"], reason, message), event)
        if len(encoded := message.encode()) > MAX_NOTE_BYTES:
            event["message"] = encoded[: MAX_NOTE_BYTES - 4].decode(errors="ignore") + " ..."
        event["eventTime"], event["action"] = micro_timestamp(now), action
        event["reportingInstance"] = f"{source}-kubesim"[:128]
        if related:
            event["related"] = related
        # A profile may have any name, and a plugin may give no message.
        finished = bool(message) and len(source) < 100 and not syntax.qualified_name(source)
        return Write("create", EVENTS, namespace, "", event, "", "", finished)

    def _counted(self, subject: tuple[str, ...], event: Object) -> Write:
        """A repeat raises the count of the earlier Event. An update brings that one back if it has expired."""
        earlier = self._recent.pop(subject, None)
        if earlier:
            event = {**earlier, "count": earlier["count"] + 1, "lastTimestamp": event["lastTimestamp"]}
        self._recent[subject] = event
        if len(self._recent) > REMEMBERED_EVENTS:
            self._recent.popitem(last=False)
        return writes.update(EVENTS, event) if earlier else writes.create(EVENTS, event)
