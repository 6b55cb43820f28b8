"""Service account tokens. They have a real token's claims, but no signature: they prove nothing."""

import base64

import orjson

from kubesim.apiserver.intake import read_as, read_object
from kubesim.apiserver.registry import Handlers, Registry
from kubesim.apiserver.request import Reply, Request
from kubesim.kube.clock import timestamp
from kubesim.kube.errors import ApiError, FieldError
from kubesim.kube.objects import Object
from kubesim.kube.resources import SERVICE_ACCOUNTS

ISSUER = "https://kubernetes.default.svc"
_DEFAULT_SECONDS, _FEWEST_SECONDS, _MOST_SECONDS = 3600, 600, 2**32


def issue(registry: Registry, request: Request) -> Reply:
    spec = read_as(request, request.body, "authentication.k8s.io/v1", "authentication.v1.TokenRequest")["spec"]
    account = registry.existing(request).obj["metadata"]
    seconds = _DEFAULT_SECONDS if spec.get("expirationSeconds") is None else spec["expirationSeconds"]
    if not _FEWEST_SECONDS <= seconds <= _MOST_SECONDS:
        bound = "less than 10 minutes" if seconds < _FEWEST_SECONDS else "larger than 2^32 seconds"
        problem = FieldError.invalid("spec.expirationSeconds", seconds, f"may not specify a duration {bound}")
        raise ApiError.invalid("authentication.k8s.io", "TokenRequest", "", [problem])
    now, audiences = int(registry.clock.now()), spec.get("audiences") or [ISSUER]
    claims = {
        "aud": audiences,
        "exp": now + seconds,
        "iat": now,
        "iss": ISSUER,
        "kubernetes.io": {
            "namespace": request.namespace,
            "serviceaccount": {"name": request.name, "uid": account["uid"]},
        },
        "nbf": now,
        "sub": f"system:serviceaccount:{request.namespace}:{request.name}",
    }
    parts = (base64.urlsafe_b64encode(orjson.dumps(part)).rstrip(b"=").decode() for part in ({"alg": "none"}, claims))
    answer = {
        "kind": "TokenRequest",
        "apiVersion": "authentication.k8s.io/v1",
        "metadata": {"name": request.name, "namespace": request.namespace, "creationTimestamp": timestamp(now)},
        "spec": {**spec, "audiences": audiences, "expirationSeconds": seconds},
        "status": {"token": ".".join((*parts, "")), "expirationTimestamp": timestamp(now + seconds)},
    }
    return Reply(201, answer)


def review(registry: Registry, request: Request) -> Reply:
    question = read_object(request, request.body)
    if "token" not in question["spec"]:
        raise ApiError.bad_request("token is required for TokenReview in authentication")
    try:
        status = _holder(registry, question["spec"]["token"], question["spec"].get("audiences") or [ISSUER])
    except (ValueError, LookupError, TypeError):
        status = None
    return Reply(201, {**question, "status": status or {"user": {}, "error": "invalid bearer token"}})


def _holder(registry: Registry, token: str, wanted: list[str]) -> Object | None:
    claims = orjson.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    namespace, account = claims["kubernetes.io"]["namespace"], claims["kubernetes.io"]["serviceaccount"]
    stored = registry.store.get(SERVICE_ACCOUNTS.name, (namespace, account["name"]))
    audiences = [each for each in wanted if each in claims["aud"]]
    if not (stored and audiences) or stored.obj["metadata"]["uid"] != account["uid"]:
        return None
    if claims["exp"] < registry.clock.now():
        return None
    groups = ["system:serviceaccounts", f"system:serviceaccounts:{namespace}", "system:authenticated"]
    user = {"username": claims["sub"], "uid": account["uid"], "groups": groups}
    return {"authenticated": True, "user": user, "audiences": audiences}


HANDLERS: Handlers = {
    (SERVICE_ACCOUNTS.name, "token", "create"): issue,
    ("tokenreviews.authentication.k8s.io", "", "create"): review,
}
