"""Checks each short cut of the registry against the long way, on whatever a test happens to write."""

from dataclasses import replace

from kubesim.apiserver.intake import read_object
from kubesim.kube.errors import ApiError


def check_shortcuts(registry):
    """Returns a list that grows by each request checked."""
    handle, store, checked = registry.handle, registry.store, []

    def outcome(request, attempt):
        try:
            reply = attempt()
        except ApiError as error:
            return error, error.status()
        stored = registry.existing(request) if request.subresource == "binding" else reply.content
        return reply, (reply.code, stored.obj, request.warnings)

    def long_way(request):
        if request.verb == "create" and not request.subresource:
            return registry.insert(request, read_object(request, request.body))
        return handle(request)

    def checking(request):
        creates_pod = (request.verb, request.strategy.storage, request.subresource) == ("create", "pods", "")
        if not (request.finished or creates_pod):
            return handle(request)
        generators = [(each, each.getstate()) for each in vars(registry.identities).values()]
        plain = replace(request, finished=False, warnings=[])
        with store.transaction(keep=False):
            _, expected = outcome(plain, lambda: long_way(plain))
        for generator, state in generators:
            generator.setstate(state)
        result, found = outcome(request, lambda: handle(request))
        assert found == expected
        checked.append(request)
        if isinstance(result, ApiError):
            raise result
        return result

    registry.handle = checking
    return checked
