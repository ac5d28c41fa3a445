"""Learns the metric on DINOv2's patch tokens that the default matcher ships.

Two crops of one model of car, whatever their side and paint, should agree better than any others.

Usage: python -m benchmarks.patch_metric CROPS OUT.npz   (labels.csv has `file` and `model`)
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from torch.nn import functional

from nyc3dgeo.detect import CPU
from nyc3dgeo.detect.augment import relight
from nyc3dgeo.detect.encoder import load_encoder
from nyc3dgeo.detect.models import Models
from nyc3dgeo.detect.pixels import resize
from nyc3dgeo.detect.runtime import Network, n_streams
from nyc3dgeo.load.photos import read_pixels
from nyc3dgeo.match.crops import glimpse_in_box
from nyc3dgeo.match.fit import Fitter
from nyc3dgeo.match.patches import Metric, cutout, own_tokens
from nyc3dgeo.progress import track

_N_PATCHES, _N_KEPT = 96, 128
_N_STEPS, _N_MODELS = 600, 32
_SHARPNESS = 40.0
_RIDGE = 0.1  # of the mean variance


def encoded(models: Models, network: Network, path: Path, seed: int) -> NDArray:
    """A crop's tokens, padded with zeros. Some crops are blurred or relit, as in a street."""
    random, image = np.random.default_rng(seed), read_pixels(path)
    glimpse = glimpse_in_box(models, image, np.ones(image.shape[:2], bool))
    pose, image = Fitter(glimpse).start, np.ascontiguousarray(glimpse.image)
    if random.random() < 0.35:
        size_px = np.array(image.shape[1::-1])
        image = resize(resize(image, *(size_px * random.uniform(0.2, 0.5)).astype(int)), *size_px)
    if random.random() < 0.5:
        image = relight(image, random)
    tokens = own_tokens(network, cutout(replace(glimpse, image=image), pose))
    tokens = random.permutation(tokens)[:_N_PATCHES].astype(np.float16)
    return np.pad(tokens, ((0, _N_PATCHES - len(tokens)), (0, 0)))


def learn(tokens: NDArray, labels: NDArray) -> Metric:
    random, is_patch = np.random.default_rng(0), tokens.any(axis=2)
    torch.manual_seed(0)
    sample = tokens[::4][is_patch[::4]].astype(np.float32)
    mean, (variances, axes) = sample.mean(axis=0), np.linalg.eigh(np.cov(sample.T))
    whitening = (axes / np.sqrt(variances + _RIDGE * variances.mean())).astype(np.float32)
    projection = torch.eye(len(mean))[:, -_N_KEPT:].clone().requires_grad_()
    salience = torch.zeros(len(mean), requires_grad=True)
    optimiser = torch.optim.AdamW([projection, salience], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, _N_STEPS + 1, pct_start=0.1)

    def described(rows: NDArray) -> tuple[torch.Tensor, torch.Tensor]:
        whitened = functional.dropout(torch.tensor((tokens[rows] - mean) @ whitening), 0.1)
        is_own = torch.tensor(is_patch[rows])
        codes = functional.normalize(whitened @ projection, dim=2) * is_own[..., None]
        weights = functional.normalize((whitened @ salience).sigmoid() * is_own, p=1)
        return codes.flatten(0, 1), weights

    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    for _ in track(range(_N_STEPS), "Learning"):
        chosen = random.choice(len(members), _N_MODELS, replace=False)
        pairs = np.array([random.choice(members[each], 2, replace=False) for each in chosen])
        (codes, weights), (other_codes, other_weights) = map(described, pairs.T)
        cosines = (codes @ other_codes.T).view(_N_MODELS, _N_PATCHES, _N_MODELS, _N_PATCHES)
        agreement = torch.einsum("apb,ap->ab", cosines.max(3)[0], weights)
        agreement += torch.einsum("abp,bp->ab", cosines.max(1)[0], other_weights)
        logits, right = _SHARPNESS * agreement / 2, torch.arange(_N_MODELS)
        optimiser.zero_grad()
        sum(functional.cross_entropy(each, right) for each in (logits, logits.T)).backward()
        optimiser.step()
        schedule.step()
    return Metric(mean, whitening, projection.detach().numpy(), salience.detach().numpy())


def main(folder: Path, out: Path) -> None:
    table = pd.read_csv(folder / "labels.csv")
    encode = partial(encoded, Models(), load_encoder(None, CPU))
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(n_streams()) as pool:
        each = pool.map(encode, [folder / "images" / name for name in table.file], table.index)
        tokens = np.array(list(track(each, "Encoding", len(table))))
    metric = learn(tokens, table.model.to_numpy())
    np.savez(out, **{name: array.astype(np.float16) for name, array in vars(metric).items()})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
