"""Pictures made with NumPy alone."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

from lessonkit.ml.sketch import boundary, curves


@pytest.mark.parametrize("line", [[1, 2, 3], [5, 5, 5], [0, 0, 0], [np.nan] * 3, [1e-9, np.inf, -1e12]])
def test_any_curve_stays_inside_a_well_formed_picture(line):
    svg = curves([1, 10, 100], {"a <b> & c": line}, "Step", log=True).svg
    paths = [path.get("d") for path in ElementTree.fromstring(svg) if path.get("stroke-width")]
    points = np.array(re.findall(r"[ML]([\d.]+) ([\d.]+)", paths[0]), float).reshape(-1, 2)
    assert len(points) == np.isfinite(line).sum() and (points < [400, 276]).all() and "nan" not in svg


def test_a_rising_curve_rises_and_a_short_one_is_refused():
    heights = re.findall(r"[ML][\d.]+\.\d ([\d.]+)(?=[L\"])", curves([0, 1, 2], {"a": [1, 2, 4]}).svg)
    assert len(heights) == 3 and float(heights[0]) > float(heights[1]) > float(heights[2])
    with pytest.raises(ValueError, match="one value for each"):
        curves([0, 1, 2], {"a": [1, 2]})


def test_a_boundary_is_shaded_the_right_way_up():
    svg = boundary(lambda x: (x > 0).all(axis=1), np.array([[-1.0, -1], [1, 1]]), np.array([0, 1])).svg
    pixels = imread(io.BytesIO(base64.b64decode(re.search('base64,([^"]*)', svg)[1])))
    is_orange = pixels[..., 0] > pixels[..., 2]
    assert is_orange[:50, 50:].all() and is_orange.mean() == 0.25
