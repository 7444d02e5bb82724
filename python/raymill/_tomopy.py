"""raymill as an algorithm of `tomopy.recon`."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._ct import reconstruct
from ._errors import InputError
from ._libraries import Array

# tomopy's names for filters, where they differ.
_FILTERS = {"ramlak": "ramp", "shepp": "shepp-logan"}


def tomopy_algorithm(
    tomo: Array,
    center: Array,
    recon: Array,
    theta: Array,
    *,
    num_gridx: int,
    num_gridy: int,
    options: Mapping[str, Any],
    filter_name: str | None = None,
) -> None:
    """For `tomopy.recon(line_integrals, theta, center, algorithm=raymill.tomopy_algorithm, options={...})`.

    `options` are keywords of `reconstruct`. Slices are those of `reconstruct`, cropped about the axis to the grid.
    """
    if (num_gridx - num_gridy) % 2:
        raise InputError(
            f"num_gridx={num_gridx} and num_gridy={num_gridy} must be both odd or both even, "
            "or the slices would lie half a pixel off the axis"
        )
    keywords: dict[str, Any] = {"values": "line-integrals", "half_acquisition": False}
    columns = width = tomo.shape[2]
    if (num_gridx, num_gridy) != (columns, columns):
        # A slice is as wide as the detector, and a region of it is centred only if both are odd or both even.
        width = max(columns, num_gridx, num_gridy)
        width += (width - num_gridy) % 2
        keywords["roi"] = [((width - side) // 2, (width - side) // 2 + side) for side in (num_gridy, num_gridx)]
    margin = (width - columns) // 2
    if width > columns:
        tomo = np.pad(tomo, [(0, 0), (0, 0), (margin, width - columns - margin)], "edge")
    if filter_name is not None:
        keywords["filter"] = _FILTERS.get(filter_name, filter_name)
    keywords |= options
    first = 0
    for column, run in itertools.groupby((np.asarray(center, np.float64) + margin).tolist()):
        rows = slice(first, first + len(list(run)))
        first = rows.stop
        reconstruct(
            tomo[rows], theta, angle_unit="radians", order="sinograms", center=column, out=recon[rows], **keywords
        )
