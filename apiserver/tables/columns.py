"""What a Table's columns are made of."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from kubesim.kube.objects import Object

Cell = Callable[[Object, float], Any]  # of an object, at a moment


class Column(NamedTuple):
    name: str
    cell: Cell
    type: str = "string"
    format: str = ""
    priority: int = 0  # 1 is shown only with `-o wide`
    description: str = ""


class Columns:
    def __init__(self, columns: Sequence[Column]) -> None:
        self._cells = [column.cell for column in columns]
        self.definitions = [{key: value for key, value in each._asdict().items() if key != "cell"} for each in columns]

    def row(self, obj: Object, now: float) -> Object:
        return {"cells": [cell(obj, now) for cell in self._cells]}


NAME = Column("Name", lambda obj, _: obj["metadata"]["name"], format="name")
