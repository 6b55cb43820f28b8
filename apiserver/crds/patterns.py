"""Whether a string has a schema's `pattern` or `format`."""

import base64
import ipaddress
import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import Any

# Go's matcher never backtracks. Ours does, and must not stop the server over one value.
MATCH_SECONDS = 1

_TOKENS = re.compile(
    r"\\Q.*?(?:\\E|$)|\\x\{\w+\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*+\]|\(\?(?:<?[=!]|>)|\$", re.DOTALL
)
_ASCII_CLASSES = {r"\d": "0-9", r"\w": "0-9A-Za-z_", r"\s": r"\t\n\f\r "}
_HOST_LABEL = r"[^\W_](?:[\w-]{0,61}[^\W_])?"
_UUID = "(?i)[0-9a-f]{8}-?[0-9a-f]{4}-?%s[0-9a-f]{3}-?%s[0-9a-f]{3}-?[0-9a-f]{12}"
_TIME = re.compile(r"(?i)(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:z|[+-]\d\d:\d\d)")


def _translated(token: str, *, in_class: bool = False) -> str:
    if token in _ASCII_CLASSES:
        return _ASCII_CLASSES[token] if in_class else f"[{_ASCII_CLASSES[token]}]"
    if token.startswith("(") or re.fullmatch(r"\\[1-9]", token):
        raise ValueError(f"invalid or unsupported Perl syntax: `{token}`")
    if token.startswith("["):
        return re.sub(r"\\x\{\w+\}|\\[^\d]", lambda match: _translated(match[0], in_class=True), token)
    if token.startswith(r"\Q"):
        return re.escape(token[2:].removesuffix(r"\E"))
    return rf"\U{token[3:-1]:0>8}" if token.startswith(r"\x{") else r"\Z" if token == r"\z" else token


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> Any:
    """From Go's syntax. Raises ValueError."""
    import regex  # Here, to keep it off the path of a server that meets no pattern.

    end = "$" if re.search(r"\(\?[isU]*m", pattern) else r"\Z"
    try:
        return regex.compile(_TOKENS.sub(lambda match: end if match[0] == "$" else _translated(match[0]), pattern))
    except (regex.error, RecursionError) as error:
        raise ValueError(str(error)) from None


def has_pattern(pattern: str, text: str) -> bool:
    """Raises TimeoutError."""
    return compile_pattern(pattern).search(text, timeout=MATCH_SECONDS) is not None


def _date(text: str) -> object:
    return re.fullmatch(r"\d{4}-\d\d-\d\d", text) and date.fromisoformat(text)


def _whole(pattern: str) -> Callable[[str], object]:
    return lambda text: re.fullmatch(pattern, text)


# Each gives something false, or raises ValueError. Kubernetes lets any format that it does not know pass.
_FORMATS: dict[str, Callable[[str], object]] = {
    "byte": lambda text: base64.b64decode(text, validate=True),
    "date": _date,
    "datetime": lambda text: _date(text[:10]) and text[10:11] in ("T", "t") and _TIME.fullmatch(text[11:]),
    "duration": lambda text: text == "0" or re.search(r"(?i)\d\s*(?:ns|us|µs|ms|[smhdw])", text),
    "ipv4": ipaddress.IPv4Address,
    "ipv6": ipaddress.IPv6Address,
    "cidr": lambda text: "/" in text and ipaddress.ip_network(text, strict=False),
    "mac": _whole(r"(?i)[0-9a-f]{2}([:-])[0-9a-f]{2}(?:\1[0-9a-f]{2}){4,18}|[0-9a-f]{4}(?:\.[0-9a-f]{4}){2,9}"),
    "hostname": lambda text: len(text) <= 255 and re.fullmatch(rf"{_HOST_LABEL}(?:\.{_HOST_LABEL})*", text),
    "email": _whole(r"[^@]+@[^@\s]+"),
    "uri": _whole(r"(?s)[A-Za-z][A-Za-z0-9+.-]*:.*|/.*|\*"),
    "uuid": _whole(_UUID % ("[0-9a-f]", "[0-9a-f]")),
    "uuid3": _whole(_UUID % ("3", "[0-9a-f]")),
    "uuid4": _whole(_UUID % ("4", "[89ab]")),
    "uuid5": _whole(_UUID % ("5", "[89ab]")),
    "hexcolor": _whole("#?(?:[0-9a-fA-F]{3}){1,2}"),
    "k8sshortname": _whole("[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"),
}


def has_format(name: str, text: str) -> bool:
    try:
        return bool(_FORMATS.get(name.replace("-", ""), lambda _: True)(text))
    except ValueError:
        return False
