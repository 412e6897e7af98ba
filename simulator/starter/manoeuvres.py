"""Makes `edge_infer/starter/manoeuvre.model`: `python -m simulator.starter.manoeuvres`."""

from itertools import chain, pairwise
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from edge_infer import starter
from edge_infer.frontend import Frontend, stretches
from edge_infer.manoeuvres import Settings
from edge_infer.manoeuvres.network import layer_arrays, softmax
from edge_infer.manoeuvres.shapes import CLASSES
from edge_infer.manoeuvres.windows import NAMES
from edge_infer.motion import Sensors
from roadpulse.model import Model, Part
from simulator.drive import simulate
from simulator.starter.manoeuvre_drives import FIRST_SEED, examples
from trainer.fitting.held_out import held_out_cases
from trainer.fitting.recording import Recording
from trainer.fitting.scores import Scores
from trainer.manoeuvres.learner import make_part

Singles = NDArray[np.float32]
DRIVES = 2600
HIDDEN = (192, 128, 64)
EPOCHS = 16
BATCH = 512
PEAK_STEP = 3e-3
DECAY = 0.05
NONE_SHARE = 0.22  # of the `none` windows are kept, and the bias is corrected afterwards
TIMING_WEIGHT = 0.5
THRESHOLD = 0.55
TEST_SCENES = ("mixed", "town", "motorway", "gentle", "plain")
# In a mirror, yaw changes sign, and left and right change places.
MIRRORED_INPUTS = np.array([1 if name.startswith("speed") else -1 for name in NAMES], np.float32)
MIRRORED_CLASSES = np.array([0, 2, 1, 4, 3])


def gather(rng: Generator) -> tuple[Singles, Singles]:
    inputs, targets = [], []
    for some_inputs, some_targets in chain.from_iterable(map(examples, range(DRIVES))):
        kept = (some_targets[:, 0] > 0) | (rng.random(len(some_targets)) < NONE_SHARE)
        inputs.append(some_inputs[kept].astype(np.float32))
        targets.append(some_targets[kept].astype(np.float32))
    return np.concatenate(inputs), np.concatenate(targets)


def _gradients(
    weights: list[Singles], biases: list[Singles], inputs: Singles, targets: Singles
) -> list[Singles]:
    """Of cross-entropy for the class, plus squared error for a manoeuvre's timing."""
    layers = [inputs]
    for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
        layers.append(np.maximum(layers[-1] @ weight + bias, 0))
    errors = layers[-1] @ weights[-1] + biases[-1]
    errors[:, :-2] = softmax(errors[:, :-2])
    errors[np.arange(len(errors)), targets[:, 0].astype(int)] -= 1
    errors[:, -2:] = TIMING_WEIGHT * (errors[:, -2:] - targets[:, 1:]) * (targets[:, :1] > 0)
    of_weights, of_biases = [], []
    for weight, layer in zip(reversed(weights), reversed(layers), strict=True):
        of_weights.append(layer.T @ errors)
        of_biases.append(errors.sum(axis=0))
        if layer is not inputs:
            errors = errors @ weight.T * (layer > 0)
    return of_weights[::-1] + of_biases[::-1]


def train(rng: Generator, inputs: Singles, targets: Singles) -> dict[str, NDArray[np.float16]]:
    """AdamW with one cycle. scikit-learn's networks cannot learn a class and a time together."""
    sizes = list(pairwise((len(NAMES), *HIDDEN, len(CLASSES) + 2)))
    weights = [rng.normal(0, size[0] ** -0.5, size).astype(np.float32) for size in sizes]
    biases = [np.zeros(size[1], np.float32) for size in sizes]
    moments = [(np.zeros_like(array), np.ones_like(array)) for array in weights + biases]
    steps = np.interp(np.linspace(0, 1, EPOCHS * len(inputs) // BATCH), (0, 0.05, 1), (0, PEAK_STEP, 0))
    for step in steps.tolist():
        rows = rng.integers(len(inputs), size=BATCH)
        some_inputs, some_targets = inputs[rows], targets[rows]
        some_inputs[::2] *= MIRRORED_INPUTS
        some_targets[::2, 0] = MIRRORED_CLASSES[some_targets[::2, 0].astype(int)]
        gradients = _gradients(weights, biases, some_inputs, some_targets)
        for array, gradient, (mean, square) in zip(weights + biases, gradients, moments, strict=True):
            gradient += 1e-12  # keeps dead units' moments from going denormal, which is slow
            mean += 0.1 * (gradient - mean)
            square += 0.005 * (gradient * gradient - square)
            array -= step * (mean / (np.sqrt(square) + 1e-6) + DECAY * array)
    biases[-1][0] -= np.log(NONE_SHARE)
    return {name: array.astype(np.float16) for name, array in layer_arrays(weights, biases).items()}


def with_confusion(part: Part) -> Part:
    """From whole simulated cars on roads that it has not seen."""
    tables = []
    for seed, scene in enumerate(TEST_SCENES * 2, FIRST_SEED - 100):
        drive = simulate(seed, 20, vehicle="random", scene=scene, rate_hz=20)
        recording = Recording(Sensors(20, True), stretches([drive.samples], Frontend()), drive.labels)
        tables.append(held_out_cases(recording, "manoeuvre", np.zeros(len(recording.track), int), [[part]]))
    confusion = Scores("manoeuvre", "unseen simulated roads", pl.concat(tables)).confusion(part.classes)
    return msgspec.structs.replace(part, origin="starter", confusion=confusion.tolist())


def main() -> None:
    rng = np.random.default_rng(0)
    part = with_confusion(make_part(train(rng, *gather(rng)), Settings(THRESHOLD)))
    Model([part], {"simulated_drives": DRIVES}).save(Path(starter.__file__).with_name("manoeuvre.model"))


if __name__ == "__main__":
    main()
