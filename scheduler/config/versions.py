"""The fields of each version of KubeSchedulerConfiguration, and its conversion to v1."""

from typing import Any

from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object
from kubesim.scheduler.config.forms import FLAG, INT32, INT64, NUMBER, OBJECT, TEXT, Form, base64_text, decode, duration
from kubesim.scheduler.config.plugin_sets import DEFAULT_PLUGINS, MULTI_POINT, merged
from kubesim.scheduler.config.problems import ConfigurationError, unsupported
from kubesim.scheduler.profile import EXTENSION_POINTS

KIND = "KubeSchedulerConfiguration"
V1, V1BETA3, V1BETA2 = VERSIONS = [f"kubescheduler.config.k8s.io/{each}" for each in ("v1", "v1beta3", "v1beta2")]
TLS_FILES = ("caFile", "certFile", "keyFile")

_PLUGIN: Form = {"name": TEXT, "weight": INT32}
_OLD_PROFILE: dict[str, Form] = {
    "schedulerName": TEXT,
    "plugins": {point: {"enabled": [_PLUGIN], "disabled": [_PLUGIN]} for point in (MULTI_POINT, *EXTENSION_POINTS)},
    "pluginConfig": [{"name": TEXT, "args": OBJECT}],
}
_EXTENDER: Form = {
    **dict.fromkeys(("urlPrefix", "filterVerb", "preemptVerb", "prioritizeVerb", "bindVerb"), TEXT),
    **dict.fromkeys(("enableHTTPS", "nodeCacheCapable", "ignorable"), FLAG),
    "weight": INT64,
    "httpTimeout": duration,
    "managedResources": [{"name": TEXT, "ignoredByScheduler": FLAG}],
    "tlsConfig": {
        "insecure": FLAG,
        **dict.fromkeys(("serverName", *TLS_FILES), TEXT),
        **dict.fromkeys(("caData", "certData", "keyData"), base64_text),
    },
}
_COMMON: dict[str, Form] = {
    "apiVersion": TEXT,
    "kind": TEXT,
    **dict.fromkeys(("parallelism", "percentageOfNodesToScore"), INT32),
    **dict.fromkeys(("podInitialBackoffSeconds", "podMaxBackoffSeconds"), INT64),
    **dict.fromkeys(("enableProfiling", "enableContentionProfiling"), FLAG),
    "leaderElection": {
        "leaderElect": FLAG,
        **dict.fromkeys(("leaseDuration", "renewDeadline", "retryPeriod"), duration),
        **dict.fromkeys(("resourceLock", "resourceName", "resourceNamespace"), TEXT),
    },
    "clientConnection": {
        **dict.fromkeys(("kubeconfig", "acceptContentTypes", "contentType"), TEXT),
        "qps": NUMBER,
        "burst": INT32,
    },
    "extenders": [_EXTENDER],
    "profiles": [_OLD_PROFILE],
}
_BIND_ADDRESSES = ("healthzBindAddress", "metricsBindAddress")
_FORMS: dict[str, Form] = {
    V1: {**_COMMON, "delayCacheUntilActive": FLAG, "profiles": [{**_OLD_PROFILE, "percentageOfNodesToScore": INT32}]},
    V1BETA3: _COMMON,
    V1BETA2: {**_COMMON, **dict.fromkeys(_BIND_ADDRESSES, TEXT)},
}
_V1BETA2_WEIGHTS = {"PodTopologySpread": 2}  # The others weigh 1.


def read_version(given: Any) -> tuple[Object, str]:
    """A decoded copy, and the version it is written in. One that names no version is taken as v1."""
    if not isinstance(given, dict):
        raise ConfigurationError([FieldError.required("kind", f"the configuration must be an object of kind {KIND}")])
    if (given.get("kind") or KIND) != KIND:
        raise ConfigurationError([unsupported("kind", given["kind"], [KIND])])
    if (version := given.get("apiVersion") or V1) not in VERSIONS:
        raise ConfigurationError([FieldError.unsupported("apiVersion", version, VERSIONS)])
    document = {key: value for key, value in decode(given, _FORMS[version]).items() if key not in _BIND_ADDRESSES}
    return {**document, "apiVersion": V1, "kind": KIND}, version


def plugins_from_v1beta2(plugins: Object) -> Object:
    """v1beta2 has its own weights and no multiPoint, and a default plugin that is listed again keeps its place."""
    converted = {}
    for point in EXTENSION_POINTS:
        if point in plugins or point == "score":
            defaults = [
                {"name": name, "weight": _V1BETA2_WEIGHTS.get(name, 1) if point == "score" else 0}
                for name, points in DEFAULT_PLUGINS.items()
                if point in points
            ]
            converted[point] = {**merged(defaults, plugins.get(point, {})), "disabled": [{"name": "*"}]}
    return converted
