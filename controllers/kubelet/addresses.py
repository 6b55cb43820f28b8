"""Hands out IPv4 addresses in order, past those in use."""

from ipaddress import IPv4Network


class AddressPool:
    def __init__(self, block: str) -> None:
        network = IPv4Network(block)
        self._first, self._size = int(network.network_address), network.num_addresses
        self._offset = 0
        self._taken: set[str] = set()

    def replace(self, old: str | None, new: str | None) -> None:
        """Notes that an object's address has changed, come or gone."""
        if old != new:
            self._taken.discard(old or "")
            if new:
                self._taken.add(new)

    def take(self) -> str:
        while True:
            self._offset = (self._offset + 1) % self._size
            number = self._first + self._offset
            address = f"{number >> 24}.{number >> 16 & 255}.{number >> 8 & 255}.{number & 255}"
            if 0 < number & 255 < 255 and address not in self._taken:
                return address
