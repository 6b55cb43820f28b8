"""Services. What is allocated is read from the store's index, so it survives a rollback, a restart and an import."""

import zlib
from collections.abc import Hashable, Iterator
from ipaddress import IPv4Network

from kubesim.apiserver.defaults.services import default_address_modes, has_node_ports, is_external
from kubesim.apiserver.request import Request
from kubesim.apiserver.resources.builtin import BuiltinStrategy
from kubesim.apiserver.strategy import field_at
from kubesim.apiserver.validation.services import address_errors, family_of, is_headless, needs_health_check
from kubesim.apiserver.validation.spelling import parse_address
from kubesim.kube import syntax
from kubesim.kube.errors import ApiError, FieldError
from kubesim.kube.objects import Object

CLUSTER_IPS = IPv4Network("10.96.0.0/16")
NODE_PORTS = range(30000, 32768)
# As in Kubernetes, the start of each range is left for those who choose their own.
_AUTOMATIC_IPS = range(257, CLUSTER_IPS.num_addresses - 1)
_AUTOMATIC_PORTS = NODE_PORTS[86:]
_ADDRESS_FIELDS = ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy")


class ServiceStrategy(BuiltinStrategy):
    name_rule = staticmethod(syntax.dns_1035_label)
    creates_on_update = True
    returns_deleted = True
    selectable_fields = {path: field_at(path) for path in ("spec.clusterIP", "spec.type")}

    def index_terms(self, stored: Object) -> tuple[Hashable, ...]:
        spec = stored["spec"]
        ports = (*(port.get("nodePort") for port in spec.get("ports", ())), spec.get("healthCheckNodePort"))
        return ("spec.clusterIP", spec.get("clusterIP", "")), *(("nodePort", port) for port in ports if port)

    def prepare_for_create(self, obj: Object, request: Request) -> None:
        super().prepare_for_create(obj, request)
        if "clusterIP" in obj["spec"]:
            obj["spec"].setdefault("clusterIPs", [obj["spec"]["clusterIP"]])
        self._allocate(obj, {})

    def prepare_for_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_update(new, old, request)
        spec, before = new["spec"], old["spec"]
        _keep_allocations(spec, before)
        _drop_leftovers(spec, before)
        if spec["type"] != "LoadBalancer":
            new["status"] = {**new["status"], "loadBalancer": {}}
        self._allocate(new, before)

    def prepare_for_status_update(self, new: Object, old: Object, request: Request) -> None:
        super().prepare_for_status_update(new, old, request)
        default_address_modes(new)

    def _allocate(self, service: Object, before: Object) -> None:
        spec = service["spec"]
        if spec["type"] != "ExternalName":
            if any(spec.get(name) != before.get(name) for name in _ADDRESS_FIELDS) or "clusterIP" not in spec:
                self._refuse(service, list(address_errors(spec)) or list(_settle_families(spec)))
            if "clusterIP" not in before and not is_headless(spec):
                self._allocate_address(service)
        if has_node_ports(spec):
            self._allocate_ports(service)

    def _allocate_address(self, service: Object) -> None:
        spec = service["spec"]
        if (wanted := spec.get("clusterIP")) is None:
            addresses = (str(CLUSTER_IPS[offset]) for offset in _shuffled(_AUTOMATIC_IPS, service))
            spec["clusterIP"] = self._first_free("spec.clusterIP", addresses, "serviceIP")
            spec["clusterIPs"] = [spec["clusterIP"]]
            return
        address = parse_address(wanted)
        if address is None or address not in CLUSTER_IPS or address in (CLUSTER_IPS[0], CLUSTER_IPS[-1]):
            why = "the provided network does not match the current range"
        elif self._is_taken("spec.clusterIP", wanted):
            why = "provided IP is already allocated"
        else:
            return
        self._refuse(
            service, [FieldError.invalid("spec.clusterIPs", [wanted], f"failed to allocate IP {wanted}: {why}")]
        )

    def _allocate_ports(self, service: Object) -> None:
        spec = service["spec"]
        ports = spec.get("ports", [])
        chosen = {port["port"]: port["nodePort"] for port in reversed(ports) if "nodePort" in port}
        own = {port.get("nodePort") for port in ports} | {spec.get("healthCheckNodePort")}
        unused = (number for number in _shuffled(_AUTOMATIC_PORTS, service) if number not in own)
        for index, port in enumerate(ports):
            if "nodePort" in port:
                self._check_port(service, f"spec.ports[{index}].nodePort", port["nodePort"])
            elif spec.get("allocateLoadBalancerNodePorts", True):
                # One port served over two protocols has one node port.
                number = chosen.get(port["port"]) or self._first_free("nodePort", unused, "nodePort")
                port["nodePort"] = chosen[port["port"]] = number
        if needs_health_check(spec):
            if "healthCheckNodePort" in spec:
                self._check_port(service, "spec.healthCheckNodePort", spec["healthCheckNodePort"])
            else:
                spec["healthCheckNodePort"] = self._first_free("nodePort", unused, "nodePort")

    def _check_port(self, service: Object, path: str, number: int) -> None:
        holders = [record.key for record in self.registry.store.find(self.storage, ("nodePort", number))]
        if _key(service) in holders:
            return
        if holders:
            self._refuse(service, [FieldError.invalid(path, number, "provided port is already allocated")])
        if number not in NODE_PORTS:
            why = (
                f"provided port is not in the valid range. The range of valid ports is {NODE_PORTS[0]}-{NODE_PORTS[-1]}"
            )
            self._refuse(service, [FieldError.invalid(path, number, why)])

    def _is_taken(self, field: str, value: object) -> bool:
        return bool(self.registry.store.find(self.storage, (field, value)))

    def _first_free(self, field: str, candidates: Iterator[object], what: str) -> object:
        for candidate in candidates:
            if not self._is_taken(field, candidate):
                return candidate
        raise ApiError(500, "InternalError", f"Internal error occurred: failed to allocate a {what}: range is full")

    def _refuse(self, service: Object, problems: list[FieldError]) -> None:
        if problems:
            raise ApiError.invalid("", "Service", _key(service)[1], problems)


def _key(service: Object) -> tuple[str, str]:
    return service["metadata"].get("namespace", ""), service["metadata"].get("name", "")


def _shuffled(numbers: range, service: Object) -> Iterator[int]:
    """All of them, from a start that the Service's UID picks."""
    start = zlib.crc32(service["metadata"]["uid"].encode()) % len(numbers)
    yield from numbers[start:]
    yield from numbers[:start]


def _settle_families(spec: Object) -> Iterator[FieldError]:
    """Fills in the families of a Service in an IPv4-only cluster, and yields what such a cluster refuses."""
    is_manual = is_headless(spec) and "selector" not in spec
    policy = spec.setdefault("ipFamilyPolicy", "RequireDualStack" if is_manual else "SingleStack")
    families, addresses = spec.get("ipFamilies", []), [] if is_headless(spec) else spec.get("clusterIPs", [])
    for given, word in ((addresses, "cluster IPs"), (families, "IP families")):
        if len(given) == 2 and policy == "SingleStack":
            why = f"must be 'RequireDualStack' or 'PreferDualStack' when multiple {word} are specified"
            yield FieldError.invalid("spec.ipFamilyPolicy", policy, why)
    for index, address in list(enumerate(addresses))[len(families) :]:
        if family_of(address) == "IPv6":
            yield FieldError.invalid(f"spec.clusterIPs[{index}]", addresses, "IPv6 is not configured on this cluster")
    spec["ipFamilies"] = families or ["IPv4"]
    if is_manual:
        if policy != "SingleStack" and len(spec["ipFamilies"]) == 1:
            spec["ipFamilies"] = [*spec["ipFamilies"], "IPv4" if spec["ipFamilies"] == ["IPv6"] else "IPv6"]
        return
    if policy == "RequireDualStack":
        yield FieldError.invalid(
            "spec.ipFamilyPolicy", policy, "this cluster is not configured for dual-stack services"
        )
    if "IPv6" in families:
        yield FieldError.invalid(f"spec.ipFamilies[{families.index('IPv6')}]", "IPv6", "not configured on this cluster")


def _keep_allocations(spec: Object, before: Object) -> None:
    """An update that leaves out what the server chose keeps it."""
    if "ExternalName" not in (spec["type"], before["type"]):
        spec.update({name: before[name] for name in _ADDRESS_FIELDS if name in before and name not in spec})
    if spec.get("clusterIP") != before.get("clusterIP") and spec.get("clusterIPs") == before.get("clusterIPs"):
        spec.pop("clusterIPs", None)
    if "clusterIP" in spec:
        spec.setdefault("clusterIPs", [spec["clusterIP"]])
    if has_node_ports(spec) and has_node_ports(before) and spec.get("allocateLoadBalancerNodePorts", True):
        earlier = {port.get("name"): port.get("nodePort") for port in before.get("ports", ())}
        used = {port.get("nodePort") for port in spec.get("ports", ())} | {None}
        for port in spec.get("ports", ()):
            if earlier.get(port.get("name")) not in used:
                port.setdefault("nodePort", earlier[port.get("name")])
    if needs_health_check(spec) and "healthCheckNodePort" in before:
        spec.setdefault("healthCheckNodePort", before["healthCheckNodePort"])


def _drop_leftovers(spec: Object, before: Object) -> None:
    """A change of type sheds the fields that only the old type needed, unless the update changes them too."""
    for is_needed, names in (
        (lambda of: of["type"] != "ExternalName", (*_ADDRESS_FIELDS, "internalTrafficPolicy")),
        (lambda of: of["type"] == "LoadBalancer", ("allocateLoadBalancerNodePorts", "loadBalancerClass")),
        (needs_health_check, ("healthCheckNodePort",)),
        (is_external, ("externalTrafficPolicy",)),
    ):
        for name in names if is_needed(before) and not is_needed(spec) else ():
            if spec.get(name) == before.get(name):
                spec.pop(name, None)
    if has_node_ports(before) and not has_node_ports(spec):
        earlier = {port.get("nodePort") for port in before.get("ports", ())} | {None}
        if all(port.get("nodePort") in earlier for port in spec.get("ports", ())):
            for port in spec.get("ports", ()):
                port.pop("nodePort", None)
