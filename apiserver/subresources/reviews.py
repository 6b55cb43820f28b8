"""Questions about access. Every caller is an administrator, so the answer is yes. Nothing is stored."""

from collections.abc import Iterator

from kubesim.apiserver.intake import read_object
from kubesim.apiserver.registry import Handlers, Registry
from kubesim.apiserver.request import Reply, Request
from kubesim.kube.errors import ApiError, FieldError
from kubesim.kube.objects import Object

_CALLER = {"username": "kubesim-admin", "groups": ["system:masters", "system:authenticated"]}
_EVERY_RULE = {
    "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}],
    "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}],
    "incomplete": False,
}


def review_access(registry: Registry, request: Request) -> Reply:
    review = read_object(request, request.body)
    if problems := list(_access_errors(review)):
        raise ApiError.invalid(request.strategy.resource.group, review["kind"], "", problems)
    return Reply(201, {**review, "status": {"allowed": True}})


def _access_errors(review: Object) -> Iterator[FieldError]:
    spec = review["spec"]
    if "resourceAttributes" in spec and "nonResourceAttributes" in spec:
        why = "cannot be specified in combination with resourceAttributes"
        yield FieldError.invalid("spec.nonResourceAttributes", spec["nonResourceAttributes"], why)
    if "resourceAttributes" not in spec and "nonResourceAttributes" not in spec:
        why = "exactly one of nonResourceAttributes or resourceAttributes must be specified"
        yield FieldError.invalid("spec.resourceAttributes", None, why)
    if review["kind"] != "SelfSubjectAccessReview" and "user" not in spec and "groups" not in spec:
        yield FieldError.invalid("spec.user", "", "at least one of user or group must be specified")


def review_rules(registry: Registry, request: Request) -> Reply:
    review = read_object(request, request.body)
    if "namespace" not in review["spec"]:
        raise ApiError.bad_request("no namespace on request")
    return Reply(201, {**review, "spec": {}, "status": _EVERY_RULE})


def review_self(registry: Registry, request: Request) -> Reply:
    review = read_object(request, request.body)
    return Reply(201, {**review, "metadata": {"creationTimestamp": registry.now()}, "status": {"userInfo": _CALLER}})


HANDLERS: Handlers = {
    **{
        (f"{whose}subjectaccessreviews.authorization.k8s.io", "", "create"): review_access
        for whose in ("", "self", "local")
    },
    ("selfsubjectrulesreviews.authorization.k8s.io", "", "create"): review_rules,
    ("selfsubjectreviews.authentication.k8s.io", "", "create"): review_self,
}
