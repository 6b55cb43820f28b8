"""UIDs and generated names, from seeded generators."""

from random import Random

_NAME_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"
_MAX_PREFIX = 58
_VARIANT = dict(zip("0123456789abcdef", "89ab" * 4, strict=True))


class Identities:
    def __init__(self, seed: str) -> None:
        self._uids = Random(f"uids/{seed}")
        self._names = Random(f"names/{seed}")

    def uid(self) -> str:
        text = self._uids.getrandbits(128).to_bytes(16, "little").hex()
        return f"{text[:8]}-{text[8:12]}-4{text[13:16]}-{_VARIANT[text[16]]}{text[17:20]}-{text[20:]}"

    def name(self, prefix: str) -> str:
        return prefix[:_MAX_PREFIX] + "".join(self._names.choices(_NAME_ALPHABET, k=5))
