"""RTK in the geometry of raymill_bench's cone beam. Each time is for one view.

Each core has a job of its own, since RTK's threads gained little from 16 cores.
"""

from importlib import import_module
from typing import Any

from ..processes import shared_seconds

ANGLES = (30, 255)
VIEWS = len(ANGLES)


def _filter(name: str, images: int = 1) -> Any:
    itk = import_module("itk")
    itk.MultiThreaderBase.SetGlobalDefaultNumberOfThreads(1)
    return getattr(itk, name)[(itk.Image[itk.F, 3],) * images].New()


def _constant(size: tuple[int, int, int], spacing: float) -> Any:
    source = _filter("ConstantImageSource")
    source.SetSize(size)
    source.SetSpacing([spacing] * 3)
    source.SetOrigin([(1 - length) / 2 * spacing for length in size])
    source.SetConstant(1)
    return source


def _seconds(job: Any, target: Any, source: Any, side: int, tilt: float = 0) -> float:
    geometry = import_module("itk").ThreeDCircularProjectionGeometry.New()
    for angle in ANGLES:
        geometry.AddProjection(4 * side, 6 * side, angle, 0, 0, tilt, tilt)
    job.SetInput(0, target.GetOutput())
    job.SetInput(1, source.GetOutput())
    job.SetGeometry(geometry)
    source.Update()
    # It works in place, so a run fills its target first. A whole scan does that only once.
    filling = shared_seconds(lambda: (target.Modified(), target.Update()))
    return (shared_seconds(lambda: (target.Modified(), job.Update())) - filling) / VIEWS


def fdk(voxels: int, pixels: int, tilted: bool) -> float:
    volume, views = _constant((voxels,) * 3, 1), _constant((pixels, pixels, VIEWS), 1.5 * voxels / pixels)
    return _seconds(_filter("FDKConeBeamReconstructionFilter"), volume, views, voxels, tilt=float(tilted))


def projector(direction: str, side: int) -> float:
    """Joseph's forward, and voxel by voxel back, which are its defaults."""
    volume, views = _constant((side,) * 3, 1), _constant((side, side, VIEWS), 1.5)
    if direction == "forward":
        return _seconds(_filter("JosephForwardProjectionImageFilter", 2), views, volume, side)
    return _seconds(_filter("BackProjectionImageFilter", 2), volume, views, side)
