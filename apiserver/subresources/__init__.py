"""The requests that are not a generic verb on a stored object or on its status."""

from kubesim.apiserver.registry import Handlers, Registry
from kubesim.apiserver.subresources.binding import bind

HANDLERS: Handlers = {
    ("pods", "binding", "create"): bind,
    ("bindings", "", "create"): bind,
    ("namespaces", "finalize", "update"): Registry.update,
}
