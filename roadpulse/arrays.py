"""Array types, and a base for tables whose columns are arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Columns:
    """Every array field has one row for each entry. Other fields are carried along."""

    def _arrays(self) -> dict[str, NDArray[np.generic]]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def __len__(self) -> int:
        return next(len(value) for value in vars(self).values() if isinstance(value, np.ndarray))

    def __getitem__(self, rows: slice | Ints | Bools) -> Self:
        return type(self)(
            *[value[rows] if isinstance(value, np.ndarray) else value for value in vars(self).values()]
        )

    @classmethod
    def join(cls, blocks: Sequence[Self]) -> Self:
        first = blocks[0]
        if len(blocks) == 1:
            return first
        joined = {
            name: np.concatenate([getattr(block, name) for block in blocks]) for name in first._arrays()
        }
        return replace(first, **joined)
