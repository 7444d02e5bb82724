"""tomopy, ASTRA and OpenCV's phase correlation, on all cores."""

from importlib import import_module

import numpy as np

from ..processes import CORES, shared_seconds, warm_seconds

PAGANIN = (1e-4, 10, 20, 1 / (4 * np.pi**2 * 100))  # raymill_bench's pixel, distance, energy and delta / beta.


def angles(views: int, degrees: float = 180) -> np.ndarray:
    return np.linspace(0, np.radians(degrees), views, endpoint=False, dtype="f4")


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(1).random(shape, np.float32)


def texture(width: int, height: int, channels: int = 1) -> np.ndarray:
    coarse = np.random.default_rng(1).integers(0, 200, (height // 8 + 1, width // 8 + 1, channels), np.uint8)
    fine = np.random.default_rng(2).integers(0, 50, (height, width, channels), np.uint8)
    fine += coarse.repeat(8, 0).repeat(8, 1)[:height, :width]
    return fine.squeeze()


def tomopy_gridrec(columns: int, views: int, slices: int) -> float:
    """Without padding."""
    tomopy, data = import_module("tomopy"), noise(slices, views, columns)
    options = {"algorithm": "gridrec", "sinogram_order": True, "ncore": CORES}
    return warm_seconds(lambda: tomopy.recon(data, tomopy.angles(views), columns / 2, **options))


def tomopy_steps(steps: tuple[str, ...], columns: int, views: int, rows: int) -> float:
    """With the settings of raymill_bench's, on one sinogram or a few views, and so without tomopy's pool to start."""
    tomopy, few = import_module("tomopy"), min(views, 16)
    images, sinogram = 1 + noise(few, rows, columns), 1 + noise(views, 1, columns)
    part = sinogram[: 8 * few]
    flat, dark, out = 2 * images[:1], images[:1] / 8, np.empty_like(images)
    calls = {
        "normalize": (
            lambda: tomopy.minus_log(tomopy.normalize(images, flat, dark, ncore=1, out=out), 1, out),
            views / few,
        ),
        "zingers": (lambda: tomopy.remove_outlier(images, 0.04, 3, ncore=1), views / few),
        "paganin": (lambda: tomopy.retrieve_phase(images, *PAGANIN, ncore=1), views / few),
        "wavelet": (lambda: tomopy.remove_stripe_fw(sinogram, 4, "db5", 1, ncore=1), rows),
        "vo": (lambda: tomopy.remove_all_stripe(part, ncore=1), rows * views / len(part)),
    }
    return sum(shared_seconds(*calls[step]) for step in steps)


def astra_projector(direction: str, side: int) -> float:
    """For one view of one slice, in parallel beam, by the quickest of its kernels for that direction."""
    astra, views = import_module("astra"), 16
    detector, grid = astra.create_proj_geom("parallel", 1, side, angles(views)), astra.create_vol_geom(side, side)
    projector = astra.OpTomo(astra.create_projector("line" if direction == "forward" else "linear", detector, grid))
    sinogram, image = noise(views, side), noise(side, side)
    calls = {"forward": lambda: projector.FP(image, out=sinogram), "back": lambda: projector.BP(sinogram, out=image)}
    return shared_seconds(calls[direction], 1 / views)


def opencv_correlation(side: int, aligns: bool = False) -> float:
    """For one frame. It is aligned from 8 x 8 neighbours, as in raymill."""
    cv2 = import_module("cv2")
    cv2.setNumThreads(1)
    base, frame = np.random.default_rng(1).integers(1000, 2000, (2, side, side), np.uint16)
    floats = base.astype("f4")

    def register() -> None:
        (dx, dy), _ = cv2.phaseCorrelate(floats, moved := frame.astype("f4"))
        if aligns:
            cv2.warpAffine(moved, np.array([[1, 0, -dx % 1], [0, 1, -dy % 1]]), (side, side), flags=cv2.INTER_LANCZOS4)

    return shared_seconds(register)
