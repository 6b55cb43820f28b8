"""Keeps other web pages, and anyone without the token, away from the simulator."""

import hmac
import ipaddress
from functools import lru_cache
from urllib.parse import quote, urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from kubesim.kube.errors import ApiError
from kubesim.simulation.access import Access

OPEN_PATHS = ("/healthz", "/livez", "/readyz", "/version")
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Accept, Authorization, Content-Type",
    "Access-Control-Max-Age": "600",
}


@lru_cache(maxsize=64)
def _names_this_machine(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or name.endswith(".localhost") or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _forbidden(why: str) -> ApiError:
    return ApiError(403, "Forbidden", why)


def install_guards(app: web.Application, access: Access) -> None:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        headers = request.headers
        # Without a login, a foreign name is all that betrays a page whose DNS has been pointed at this machine.
        if access.loopback and not access.token and not _names_this_machine(headers.get("Host", "localhost")):
            raise _forbidden("the Host header does not name this machine; use 127.0.0.1 or localhost")
        if "Origin" in headers or "Sec-Fetch-Site" in headers:
            _refuse_other_sites(request, access)
            if request.method == "OPTIONS":
                return web.Response(status=204, headers=_PREFLIGHT)
        if access.token and request.path not in OPEN_PATHS and (login := _authenticate(request, access.token)):
            return login
        return await handler(request)

    async def allow_origin(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.add("Vary", "Origin")
        if (origin := request.headers.get("Origin", "")) in access.cors_origins:
            response.headers["Access-Control-Allow-Origin"] = origin
            response.headers["Access-Control-Expose-Headers"] = "Warning, Retry-After"

    app.middlewares.append(guard)
    if access.cors_origins:
        app.on_response_prepare.append(allow_origin)


def _refuse_other_sites(request: web.Request, access: Access) -> None:
    headers = request.headers
    if origin := headers.get("Origin"):
        if origin not in access.cors_origins and origin.partition("://")[2].lower() != request.host.lower():
            raise _forbidden("requests from another origin are refused; --cors-origin allows one")
    elif headers.get("Sec-Fetch-Site") not in ("same-origin", "none"):
        follows_link = request.method == "GET" and request.path == "/" and headers.get("Sec-Fetch-Dest") == "document"
        if not follows_link:
            raise _forbidden("requests from another site are refused")


def _authenticate(request: web.Request, token: str) -> web.Response | None:
    """Answers the printed link with a cookie, and a redirect that takes the token out of the address bar."""

    def is_token(text: str, expected: str = token) -> bool:
        return hmac.compare_digest(text.encode(errors="replace"), expected.encode())

    port = request.host.rpartition(":")[2]  # Cookies do not tell ports apart.
    cookie, cookie_value = f"kubesim-{port if port.isascii() and port.isdigit() else 443}", quote(token, safe="")
    if request.path == "/" and is_token(request.query.get("token", "")):
        response = web.Response(status=303, headers={"Location": "/", "Referrer-Policy": "no-referrer"})
        response.set_cookie(cookie, cookie_value, secure=True, httponly=True, samesite="Lax")
        return response
    scheme, _, credential = request.headers.get("Authorization", "").partition(" ")
    if (scheme.lower() == "bearer" and is_token(credential)) or is_token(request.cookies.get(cookie, ""), cookie_value):
        return None
    raise ApiError(401, "Unauthorized", "Unauthorized: use the kubeconfig or the link that `kubesim up` printed")
