"""The spelling rules that only the API server needs."""

import re
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from kubesim.kube import syntax

_ALPHANUMERIC = "must consist of alphanumeric characters, '-', '_' or '.'"
_LEADING_ZEROS = re.compile(r"(?<![^.])0+(?=[0-9])")
_PLAIN_IPV4 = re.compile(r"\.".join(["(?:25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])"] * 4))  # spares each pod a slow parse
_ANY_LENGTH = 2**20

_config_key = syntax.pattern_rule(
    "[-._a-zA-Z0-9]+", 253, f"a valid config key {_ALPHANUMERIC}", "key.name", "KEY_NAME", "key-name"
)
header_name = syntax.pattern_rule(
    "[-A-Za-z0-9]+", _ANY_LENGTH, "a valid HTTP header must consist of alphanumeric characters or '-'", "X-Header-Name"
)
percent = syntax.pattern_rule(
    "[0-9]+%", _ANY_LENGTH, "a valid percent string must be a numeric string followed by an ending '%'", "1%", "93%"
)
c_identifier = syntax.pattern_rule(
    "[A-Za-z_][A-Za-z0-9_]*",
    _ANY_LENGTH,
    "a valid C identifier must start with alphabetic character or '_', "
    "followed by a string of alphanumeric characters or '_'",
    "my_name",
    "MY_NAME",
    "MyName",
)
wildcard_subdomain = syntax.pattern_rule(
    r"\*\.[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*",
    253,
    "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must consist of "
    "lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character",
    "*.example.com",
)
search_domain = syntax.pattern_rule(
    r"_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?(\._?[a-z0-9]([-_a-z0-9]*[a-z0-9])?)*",
    253,
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', "
    "and must start and end with an alphanumeric character",
    "example.com",
)


def config_key(text: str, /) -> tuple[str, ...]:
    if text in (".", ".."):
        return (f"must not be '{text}'",)
    return (*_config_key(text), *(("must not start with '..'",) if text.startswith("..") else ()))


def variable_name(text: str, /) -> tuple[str, ...]:
    if text.isascii() and text.isprintable() and "=" not in text:
        return ()
    return ("a valid environment variable name must consist only of printable ASCII characters other than '='",)


@lru_cache(maxsize=1024)
def port_name(text: str, /) -> tuple[str, ...]:
    faults = (
        (len(text) > 15, "must be no more than 15 characters"),
        (
            not re.fullmatch("[-a-z0-9]+", text),
            "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)",
        ),
        (not re.search("[a-z]", text), "must contain at least one letter (a-z)"),
        ("--" in text, "must not contain consecutive hyphens"),
        (text.strip("-") != text, "must not begin or end with a hyphen"),
    )
    return tuple(problem for applies, problem in faults if applies)


def no_backsteps(text: str, /) -> tuple[str, ...]:
    return ("must not contain '..'",) if ".." in text.split("/") else ()


def descending_path(text: str, /) -> tuple[str, ...]:
    return (*(("must be a relative path",) if text.startswith("/") else ()), *no_backsteps(text))


def file_path(text: str, /) -> tuple[str, ...]:
    reserved = text.startswith("..") and not text.startswith("../")
    return (*descending_path(text), *(("must not start with '..'",) if reserved else ()))


def parse_address(text: str) -> IPv4Address | IPv6Address | None:
    """Older fields allow leading zeros, and IPv4 written as IPv6."""
    try:
        address = ip_address(_LEADING_ZEROS.sub("", text) if ":" not in text else text)
    except ValueError:
        return None
    return None if "%" in text else getattr(address, "ipv4_mapped", None) or address


def parse_network(text: str) -> IPv4Network | IPv6Network | None:
    host, _, bits = text.partition("/")
    if (address := parse_address(host)) is None or not re.fullmatch("[0-9]{1,3}", bits):
        return None
    return ip_network((address, int(bits)), strict=False) if int(bits) <= address.max_prefixlen else None


def address(text: str, /) -> tuple[str, ...]:
    return (
        ()
        if _PLAIN_IPV4.fullmatch(text) or parse_address(text)
        else ("must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)",)
    )


def network(text: str, /) -> tuple[str, ...]:
    return () if parse_network(text) else ("must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)",)


def endpoint_address(text: str, /) -> tuple[str, ...]:
    if (parsed := parse_address(text)) is None:
        return address(text)
    local_multicast = parsed in ip_network("224.0.0.0/24" if parsed.version == 4 else "ff02::/16")
    faults = (
        (parsed.is_unspecified, f"may not be unspecified ({text})"),
        (parsed.is_loopback, "may not be in the loopback range (127.0.0.0/8, ::1/128)"),
        (parsed.is_link_local, "may not be in the link-local range (169.254.0.0/16, fe80::/10)"),
        (local_multicast, "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)"),
    )
    return tuple(problem for applies, problem in faults if applies)
