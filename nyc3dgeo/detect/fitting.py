"""Fit and calibrate one head with scikit-learn."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from sklearn.neural_network import MLPClassifier

from nyc3dgeo.detect.perceptron import Perceptron, softmax

_N_HIDDEN = {"azimuth": 128, "shape": 64}
_N_HIDDEN_FOR_AN_EDGE = 32
_EPOCHS = 16
_BATCH = 256
# Keeps a feature that hardly varies from being scaled into noise.
_LEAST_SCALE = 1e-2


def fit(task: str, features: NDArray, targets: NDArray) -> Perceptron:
    """scikit-learn has no soft labels, so each epoch draws hard ones afresh.

    A label that leaves several bins open, as a plain "car" does, follows the head's own opinion.
    """
    random, totals = np.random.default_rng(0), targets.sum(axis=1)
    features, targets, is_open = (
        features[totals > 0],
        targets[totals > 0],
        totals[totals > 0] > 1.01,
    )
    mean, scale = features.mean(axis=0), np.maximum(features.std(axis=0), _LEAST_SCALE)
    inputs, odds = (features - mean) / scale, targets.copy()
    n_hidden, batch = _N_HIDDEN.get(task, _N_HIDDEN_FOR_AN_EDGE), min(_BATCH, len(features))
    network = MLPClassifier((n_hidden,), alpha=3e-2, batch_size=batch, random_state=0)
    snapshots = []
    for _ in range(_EPOCHS):
        labels = np.argmax(odds / random.exponential(size=odds.shape), axis=1)
        network.partial_fit(inputs, labels, classes=np.arange(targets.shape[1]))
        if is_open.any():
            odds[is_open] = targets[is_open] * (network.predict_proba(inputs[is_open]) + 1e-6)
        (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
        snapshots.append([array.copy() for array in (hidden, hidden_bias, output, output_bias)])
    # The mean of the later epochs is steadier than the last alone.
    later = zip(*snapshots[_EPOCHS // 2 :], strict=True)
    return Perceptron(mean, scale, *(np.mean(arrays, axis=0) for arrays in later))


def calibrated(head: Perceptron, features: NDArray, targets: NDArray) -> Perceptron:
    """As confident as held-out views bear out."""
    labelled = targets.sum(axis=1) > 0
    if not labelled.any():
        return head
    divisor = temperature(head.logits(features[labelled]), targets[labelled])
    return replace(
        head, output_weights=head.output_weights / divisor, output_bias=head.output_bias / divisor
    )


def temperature(logits: NDArray, targets: NDArray) -> float:
    """The divisor of `logits` under which their labels are likeliest."""
    is_open = targets.sum(axis=1) > 1.01

    def surprise(divisor: float) -> float:
        odds = softmax(logits / divisor) + 1e-12
        of_any, of_each = np.log((odds * targets).sum(axis=1)), (np.log(odds) * targets).sum(axis=1)
        return -np.where(is_open, of_any, of_each).mean()

    return float(minimize_scalar(surprise, bounds=(0.5, 4), method="bounded").x)
