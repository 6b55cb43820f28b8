"""Builds the Events that components report."""

from collections import OrderedDict

from kubesim.kube import writes
from kubesim.kube.clock import Clock, micro_timestamp, timestamp
from kubesim.kube.objects import Object
from kubesim.kube.resources import EVENTS, Resource
from kubesim.kube.writes import Write

MAX_NOTE_BYTES = 1024
REMEMBERED_EVENTS = 4096


def reference_to(resource: Resource, obj: Object) -> Object:
    metadata = obj["metadata"]
    identity = {key: metadata[key] for key in ("namespace", "name", "uid", "resourceVersion") if key in metadata}
    return {"kind": resource.kind, "apiVersion": resource.api_version, **identity}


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
        event: Object = {
            "kind": "Event",
            "apiVersion": "v1",
            "metadata": {"name": name, "namespace": metadata.get("namespace", "default")},
            "involvedObject": reference_to(resource, obj),
            "reason": reason,
            "message": message,
            "type": "Warning" if warning else "Normal",
            "reportingComponent": source,
        }
        if not action:
            moment = timestamp(now)
            event.update(source={"component": source}, firstTimestamp=moment, lastTimestamp=moment, count=1)
            return self._counted((source, metadata["uid"], reason, message), event)
        if len(encoded := message.encode()) > MAX_NOTE_BYTES:
            event["message"] = encoded[: MAX_NOTE_BYTES - 4].decode(errors="ignore") + " ..."
        event.update(eventTime=micro_timestamp(now), action=action, reportingInstance=f"{source}-kubesim"[:128])
        if related:
            event["related"] = related
        return writes.create(EVENTS, event)

    def _counted(self, subject: tuple[str, ...], event: Object) -> Write:
        """A repeat raises the count of the earlier Event. An update brings that one back if it has expired."""
        earlier = self._recent.pop(subject, None)
        if earlier:
            event = {**earlier, "count": earlier["count"] + 1, "lastTimestamp": event["lastTimestamp"]}
        self._recent[subject] = event
        if len(self._recent) > REMEMBERED_EVENTS:
            self._recent.popitem(last=False)
        return writes.update(EVENTS, event) if earlier else writes.create(EVENTS, event)
