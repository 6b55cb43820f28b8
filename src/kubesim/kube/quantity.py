"""Resource quantities such as `500m`, `1.5Gi` and `12e6`, with Kubernetes' rounding and canonical form."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

NANO = 10**9
INT64_MAX = 2**63 - 1
MAX_LENGTH = 200  # With MAX_EXPONENT, keeps a hostile quantity from costing unbounded arithmetic.
MAX_EXPONENT = 400

_FORM = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?([eEinumkKMGTP]*[-+]?[0-9]*)")
_EXPONENT = re.compile(r"[eE][-+]?[0-9]+")
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_DECIMAL_SUFFIX = {exponent: suffix for suffix, exponent in _DECIMAL.items()}
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_MALFORMED = "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"


class Notation(Enum):
    DECIMAL = "DecimalSI"
    BINARY = "BinarySI"
    EXPONENT = "DecimalExponent"


def _divide_away_from_zero(amount: int, divisor: int) -> int:
    return -(-amount // divisor) if amount > 0 else amount // divisor


class Quantity(NamedTuple):
    nanos: int
    notation: Notation = Notation.DECIMAL

    @property
    def value(self) -> int:
        return _divide_away_from_zero(self.nanos, NANO)

    @property
    def milli(self) -> int:
        return _divide_away_from_zero(self.nanos, 10**6)

    def plus(self, other: "Quantity") -> "Quantity":
        return Quantity(self.nanos + other.nanos, self.notation if self.nanos else other.notation)

    def __str__(self) -> str:
        if self.nanos == 0:
            return "0"
        whole, fraction = divmod(self.nanos, NANO)
        if self.notation is Notation.BINARY and not fraction and abs(whole) >= 1024:
            power = 0
            while whole % 1024 == 0 and power < len(_BINARY) - 1:
                whole, power = whole // 1024, power + 1
            return f"{whole}{_BINARY[power]}"
        mantissa, exponent = self.nanos, -9
        while mantissa % 1000 == 0 and (exponent < 18 or self.notation is Notation.EXPONENT):
            mantissa, exponent = mantissa // 1000, exponent + 3
        if self.notation is Notation.EXPONENT:
            return f"{mantissa}e{exponent}" if exponent else str(mantissa)
        return f"{mantissa}{_DECIMAL_SUFFIX[exponent]}"


@lru_cache(maxsize=16384)
def _read(text: str) -> tuple[Quantity, bool]:
    """The quantity, and whether Kubernetes would keep this spelling of it."""
    match = _FORM.fullmatch(text) if 0 < len(text) <= MAX_LENGTH else None
    if match is None:
        raise ValueError(_MALFORMED)
    sign, whole, fraction, suffix = match.groups("")
    digits = (whole.lstrip("0") or "0") + fraction
    mantissa = int(sign + digits)
    if suffix and suffix in _BINARY:
        power = _BINARY.index(suffix)
        nanos = _divide_away_from_zero(mantissa * 1024**power * NANO, 10 ** len(fraction))
        capped = max(-INT64_MAX * NANO, min(nanos, INT64_MAX * NANO))
        kept = not fraction and mantissa & 7 != 0 and len(digits) + 3 * power < 15
        return Quantity(capped, Notation.BINARY), kept
    if suffix in _DECIMAL:
        notation, exponent = Notation.DECIMAL, _DECIMAL[suffix]
    elif _EXPONENT.fullmatch(suffix) and abs(int(suffix[1:])) <= MAX_EXPONENT:
        notation, exponent = Notation.EXPONENT, int(suffix[1:])
    else:
        raise ValueError("unable to parse quantity's suffix")
    scale = exponent - len(fraction)
    nanos = mantissa * 10 ** (scale + 9) if scale >= -9 else _divide_away_from_zero(mantissa, 10 ** (-9 - scale))
    kept = len(digits) <= 18 and scale >= -9 and scale % 3 == 0 and not digits.endswith("000") and digits[0] != "0"
    return Quantity(nanos, notation), kept


def parse_quantity(text: str) -> Quantity:
    """Raises ValueError with Kubernetes' message."""
    return _read(text)[0]


@lru_cache(maxsize=16384)
def canonical(text: str, to_milli: bool = False) -> str:
    """The spelling that the API server stores. Resource lists are rounded up to thousandths."""
    quantity, kept = _read(text)
    if to_milli and quantity.nanos % 10**6:
        return str(Quantity(quantity.milli * 10**6, quantity.notation))
    return text if kept else str(quantity)
