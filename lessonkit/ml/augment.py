"""Changes to a row that should leave its label alone. Images are square, and flattened to one row each.

`shift`, `rotate` and `mirror` make the change that you ask for. The rest are hooks for `Recipe.augment`, which
change every mini-batch afresh: a hook takes rows, one-hot targets and a generator, and returns rows and targets.
Fix a hook's strength with `functools.partial(random_shift, pixels=1)`.
"""

from math import isqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Batch = tuple[np.ndarray, np.ndarray]


def as_images(x: np.ndarray) -> np.ndarray:
    """View rows of shape (rows, side * side) as images of shape (rows, side, side)."""
    side = isqrt(x.shape[-1])
    if x.ndim != 2 or side * side != x.shape[1]:
        raise ValueError(f"expected one flattened square image in each row, but the shape is {x.shape}")
    return x.reshape(len(x), side, side)


def mirror(x: np.ndarray) -> np.ndarray:
    """Swap left and right."""
    return as_images(x)[:, :, ::-1].reshape(x.shape)


def shift(x: np.ndarray, down: int | np.ndarray, right: int | np.ndarray) -> np.ndarray:
    """Move images by whole pixels, filling in with zeros. Give one distance for all, or one for each image."""
    images = as_images(x)
    pad = int(max(np.abs(down).max(), np.abs(right).max()))
    padded = np.pad(images, [(0, 0), (pad, pad), (pad, pad)])
    windows = sliding_window_view(padded, images.shape)[0]  # (tops, lefts, rows, side, side): every possible crop
    return windows[pad - down, pad - right, np.arange(len(x))].reshape(x.shape)


def rotate(x: np.ndarray, degrees: float | np.ndarray) -> np.ndarray:
    """Turn images anticlockwise, blending the four nearest pixels. Give one angle for all, or one for each image."""
    side = as_images(x).shape[1]
    middle, dtype = (side - 1) / 2, np.result_type(x, np.float32)
    angle = np.radians(np.reshape(degrees, (-1, 1)), dtype=dtype)
    down, right = np.indices((side, side), dtype).reshape(2, -1) - middle  # each pixel's place, from the centre
    row = middle + np.cos(angle) * down + np.sin(angle) * right  # where that pixel comes from
    column = middle - np.sin(angle) * down + np.cos(angle) * right
    inside = np.maximum(abs(row - middle), abs(column - middle)) <= middle + 1e-4
    top, left = np.floor(row).clip(0, side - 2), np.floor(column).clip(0, side - 2)
    corner = (top * side + left).astype(int) + np.arange(0, x.size, side * side)[:, None]  # an index into x.ravel()
    upper, lower = ((1 + left - column) * x.take(i) + (column - left) * x.take(i + 1) for i in (corner, corner + side))
    return ((1 + top - row) * upper + (row - top) * lower) * inside


def random_shift(
    x: np.ndarray,
    targets: np.ndarray,
    rng: np.random.Generator,
    pixels: int = 2,
) -> Batch:
    """Move each image by up to `pixels` in each direction."""
    down, right = rng.integers(-pixels, pixels + 1, (2, len(x)))
    return shift(x, down, right), targets


def random_rotate(x: np.ndarray, targets: np.ndarray, rng: np.random.Generator, degrees: float = 12) -> Batch:
    """Turn each image by up to `degrees` either way."""
    return rotate(x, rng.uniform(-degrees, degrees, len(x))), targets


def random_mirror(x: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> Batch:
    """Mirror each image with probability one half."""
    return np.where(rng.random((len(x), 1)) < 0.5, mirror(x), x), targets


def random_roll(x: np.ndarray, targets: np.ndarray, rng: np.random.Generator, places: int = 4) -> Batch:
    """Slide each one-dimensional signal along by up to `places` either way, wrapping round at the ends."""
    rows, features = x.shape
    columns = (np.arange(features) - np.arange(-places, places + 1)[:, None]) % features  # for each possible move
    moves = rng.integers(-places, places + 1, rows)
    return x.take(columns[moves + places] + features * np.arange(rows)[:, None]), targets


def jitter(x: np.ndarray, targets: np.ndarray, rng: np.random.Generator, deviation: float = 0.1) -> Batch:
    """Add Gaussian noise to every feature."""
    return x + deviation * rng.standard_normal(x.shape, np.float32), targets


def mixup(
    x: np.ndarray,
    targets: np.ndarray,
    rng: np.random.Generator,
    alpha: float = 0.4,
) -> Batch:
    """Blend each row with another, and their targets in the same proportion."""
    share = rng.beta(alpha, alpha, (len(x), 1)).astype(x.dtype)
    other = rng.permutation(len(x))
    blended = share * x + (1 - share) * x[other]
    return blended, share * targets + (1 - share) * targets[other]
