"""Gradients against finite differences."""

import numpy as np
import pytest


def check_slopes(loss, arrays, gradient, step, least):
    """Along the gradient with each entry scaled at random, so the slope is well above rounding."""
    rng = np.random.default_rng(3)
    for name, array in arrays.items():
        direction = np.sign(gradient[name]) * rng.random(array.shape)
        direction += rng.normal(0, 0.2, array.shape)
        direction /= np.linalg.norm(direction)
        original, losses = array.copy(), []
        for sign in (1, -1):
            array[:] = original + sign * step * direction
            losses.append(loss())
        array[:] = original
        slope = (losses[0] - losses[1]) / (2 * step)
        assert slope == pytest.approx((gradient[name] * direction).sum(), rel=0.01), name
        assert abs(slope) > least, name
