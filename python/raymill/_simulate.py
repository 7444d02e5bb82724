"""Files of made-up data whose answers are known."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _core
from ._calls import ProgressLike, run
from ._keywords import Keywords, Path
from ._reports import Report, report_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _typed

PARALLEL = Keywords(_core.ParallelSimulation)
CONE = Keywords(_core.ConeSimulation)
FRAMES = Keywords(_core.FrameSimulation)


@PARALLEL.document
def simulate_parallel(
    output: Path, *, progress: ProgressLike = None, **options: Unpack[_typed.SimulateParallel]
) -> Report:
    """Writes a parallel-beam scan of a 3-D Shepp-Logan phantom."""
    return report_of(run(PARALLEL.parse(options, output=output).run, progress))


@CONE.document
def simulate_cone(output: Path, *, progress: ProgressLike = None, **options: Unpack[_typed.SimulateCone]) -> Report:
    """Writes a cone-beam scan of a 3-D Shepp-Logan phantom, and its geometry."""
    return report_of(run(CONE.parse(options, output=output).run, progress))


@FRAMES.document
def simulate_frames(output: Path, *, progress: ProgressLike = None, **options: Unpack[_typed.SimulateFrames]) -> Report:
    """Writes frames of one scene, and their true shifts."""
    return report_of(run(FRAMES.parse(options, output=output).run, progress))
