"""A small feed-forward network, stored as the arrays `weights_N` and `biases_N`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from roadpulse.arrays import Floats
from roadpulse.errors import RoadpulseError


class Network:
    """Rectified hidden layers and a linear last one."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        count = sum(name.startswith("weights_") for name in arrays)
        *self._hidden, self._last = (
            (np.asarray(arrays[f"weights_{n}"], float), np.asarray(arrays[f"biases_{n}"], float))
            for n in range(count)
        )

    def hidden(self, inputs: Floats) -> Floats:
        for weights, biases in self._hidden:
            inputs = inputs @ weights
            inputs += biases
            np.maximum(inputs, 0, out=inputs)
        return inputs

    def outputs(self, hidden: Floats) -> Floats:
        weights, biases = self._last
        return np.asarray(hidden @ weights + biases)


def layer_arrays(weights: Iterable[Any], biases: Iterable[Any]) -> dict[str, Any]:
    return {
        f"{name}_{number}": array
        for name, arrays in (("weights", weights), ("biases", biases))
        for number, array in enumerate(arrays)
    }


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def check_answers(answers: Floats, arrays: Mapping[str, Any]) -> None:
    if not np.allclose(answers, arrays["test_answers"], atol=1e-6):
        raise RoadpulseError("The model's manoeuvre part fails its self-test here. Fit again.")
