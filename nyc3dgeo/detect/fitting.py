"""Fit and calibrate one head with scikit-learn."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from sklearn.neural_network import MLPClassifier

from nyc3dgeo.detect.perceptron import Perceptron, softmax
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg

_EPOCHS = 16
_BATCH = 256
_DROPOUT = 0.4
_LABEL_ERROR_DEG = 5.0
# Keeps a feature that hardly varies from being scaled into noise.
_LEAST_SCALE = 1e-2

Fit = Callable[[NDArray, NDArray], Perceptron]


def azimuth_targets(azimuths_deg: NDArray) -> NDArray:
    """(N, 72): each label spread over the bins by its likely error."""
    errors_deg = angle_between_deg(azimuths_deg[:, None], AZIMUTHS_DEG)
    return softmax(-0.5 * (errors_deg / _LABEL_ERROR_DEG) ** 2)


def fit_azimuth(features: NDArray, targets: NDArray) -> Perceptron:
    return _fit(features, targets, n_hidden=256, resolve_doubt=False)


def fit_type(features: NDArray, targets: NDArray) -> Perceptron:
    """`targets` marks the types that each crop may be: a plain "car" may be four."""
    return _fit(features, targets, n_hidden=48, resolve_doubt=True)


def temperature(logits: NDArray, targets: NDArray) -> float:
    """The divisor of held-out `logits` under which their labels are likeliest."""

    def surprise(divisor: float) -> float:
        return -np.log((softmax(logits / divisor) * targets).sum(axis=1) + 1e-12).mean()

    return float(minimize_scalar(surprise, bounds=(0.5, 4), method="bounded").x)


def tempered(head: Perceptron, divisor: float) -> Perceptron:
    return replace(
        head, output_weights=head.output_weights / divisor, output_bias=head.output_bias / divisor
    )


def _fit(features: NDArray, targets: NDArray, n_hidden: int, resolve_doubt: bool) -> Perceptron:
    """scikit-learn has neither soft labels nor dropout, so each epoch draws both afresh."""
    random = np.random.default_rng(0)
    mean, scale = features.mean(axis=0), np.maximum(features.std(axis=0), _LEAST_SCALE)
    batch = min(_BATCH, len(features))
    network = MLPClassifier((n_hidden,), alpha=1e-2, batch_size=batch, random_state=0)
    snapshots = []
    for epoch in range(_EPOCHS):
        inputs = (features - mean) / scale
        odds = targets
        if resolve_doubt and epoch:
            odds = targets * (network.predict_proba(inputs) + 1e-6)
        labels = np.argmax(odds / random.exponential(size=odds.shape), axis=1)
        inputs *= random.random(inputs.shape, dtype=np.float32) > _DROPOUT
        inputs /= 1 - _DROPOUT
        network.partial_fit(inputs, labels, classes=np.arange(targets.shape[1]))
        (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
        snapshots.append([array.copy() for array in (hidden, hidden_bias, output, output_bias)])
    # The mean of the later epochs is steadier than the last alone.
    later = zip(*snapshots[_EPOCHS // 2 :], strict=True)
    return Perceptron(mean, scale, *(np.mean(arrays, axis=0) for arrays in later))
