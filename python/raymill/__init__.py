"""CT reconstruction, image registration and HOG on GPUs and CPUs.

Jobs take paths, or NumPy, CuPy and PyTorch arrays, or h5py and Zarr data sets. Their keywords are the options of the
`raymill` command, with `_` for `-`.
"""

# First, so that under conda the process gets conda's libstdc++, which PyTorch needs, and not the system's older one.
import numpy  # noqa: F401

from . import _core
from ._calls import Progress, release
from ._corrections import (
    bin_pixels,
    correct,
    linearize,
    minus_log,
    normalize,
    remove_stripes,
    remove_zingers,
    retrieve_phase,
)
from ._ct import find_center, info, reconstruct
from ._errors import Error, InputError, JobWarning
from ._hog import Detections, Hog, Scores, hog_describe, hog_detect, hog_score, hog_train, read_image
from ._projector import Projector
from ._registration import Registrar, Registration, register
from ._reports import Device, Report, devices
from ._simulate import simulate_cone, simulate_frames, simulate_parallel
from ._tomopy import tomopy_algorithm

__version__: str = _core.version

__all__ = [
    "Detections",
    "Device",
    "Error",
    "Hog",
    "InputError",
    "JobWarning",
    "Progress",
    "Projector",
    "Registrar",
    "Registration",
    "Report",
    "Scores",
    "bin_pixels",
    "correct",
    "devices",
    "find_center",
    "hog_describe",
    "hog_detect",
    "hog_score",
    "hog_train",
    "info",
    "linearize",
    "minus_log",
    "normalize",
    "read_image",
    "reconstruct",
    "register",
    "release",
    "remove_stripes",
    "remove_zingers",
    "retrieve_phase",
    "simulate_cone",
    "simulate_frames",
    "simulate_parallel",
    "tomopy_algorithm",
]
