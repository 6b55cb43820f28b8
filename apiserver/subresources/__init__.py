"""The requests that are not a generic verb on a stored object or on its status."""

from kubesim.apiserver.registry import Handlers, Registry
from kubesim.apiserver.subresources import containers, reviews, scale, tokens
from kubesim.apiserver.subresources.binding import bind
from kubesim.apiserver.subresources.eviction import evict

# Each writes the whole object, of which the kind's strategy keeps only the part that the subresource names.
_PARTS = (
    ("pods", "resize"),
    ("pods", "ephemeralcontainers"),
    ("certificatesigningrequests.certificates.k8s.io", "approval"),
)
_VERBS = {"get": Registry.get, "update": Registry.update, "patch": Registry.patch}

HANDLERS: Handlers = {
    ("pods", "binding", "create"): bind,
    ("bindings", "", "create"): bind,
    ("pods", "eviction", "create"): evict,
    ("namespaces", "finalize", "update"): Registry.update,
    **{(*part, verb): handler for part in _PARTS for verb, handler in _VERBS.items()},
    **containers.HANDLERS,
    **reviews.HANDLERS,
    **scale.HANDLERS,
    **tokens.HANDLERS,
}
