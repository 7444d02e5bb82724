"""The types of each function's keywords. _make_stub.py writes this file from the option tables."""

import os
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
import numpy.typing as npt

_Path: TypeAlias = str | os.PathLike[str]
_Range: TypeAlias = str | int | slice | range | tuple[float | None, float | None]
_Numbers: TypeAlias = str | float | Sequence[Any] | npt.NDArray[Any]
_Number: TypeAlias = float | np.floating[Any] | np.integer[Any]
Stripes: TypeAlias = Literal["none", "vo", "sorting", "wavelet", "double-flat", "double_flat"]
Kernel: TypeAlias = Literal["none", "gaussian", "gradient", "gradient-magnitude", "gradient_magnitude"]

class _G0(TypedDict, total=False):
    endpoint: bool | None

class _G1(TypedDict, total=False):
    angle_unit: Literal["degrees", "radians"] | None
    rotation: Literal["cw", "ccw"] | None
    shifts: Any | None
    image_origin: _Numbers | None
    image_spacing: _Numbers | None
    image_direction: _Numbers | None

class _G2(TypedDict, total=False):
    flat_level: _Number | None
    dark_level: _Number | None
    values: Literal["counts", "transmission", "line-integrals", "line_integrals"] | None
    projections: _Range | None
    exclude: _Numbers | None
    exclude_flats: _Numbers | None
    exclude_darks: _Numbers | None
    entry: str | None
    h5_flats: str | None
    h5_darks: str | None
    h5_angles: str | None
    h5_keys: str | None

class _G3(TypedDict, total=False):
    pixel_size: _Number | str | None

class _G4(TypedDict, total=False):
    order: Literal["projections", "sinograms"] | None

class _G5(TypedDict, total=False):
    channel: int | np.integer[Any] | None
    h5_data: str | None
    raw: _Numbers | None
    raw_byte_order: Literal["little", "big"] | None
    raw_header: int | np.integer[Any] | None
    raw_frame_header: int | np.integer[Any] | None
    raw_frame_footer: int | np.integer[Any] | None

class _G6(TypedDict, total=False):
    energy: _Number | str | None
    distance: _Number | str | None

class _G7(TypedDict, total=False):
    geometry: _Path | None
    source_distance: _Number | str | None
    detector_distance: _Number | str | None
    center_row: _Number | None
    roll: _Number | None
    tilt: _Number | None

class _G8(TypedDict, total=False):
    zingers: _Number | None
    stripes: Literal["none", "vo", "sorting", "wavelet", "double-flat", "double_flat"] | None
    polynomial: _Numbers | None
    bin: int | np.integer[Any] | None

class _G9(TypedDict, total=False):
    stripe_window: int | np.integer[Any] | None
    large_stripe_window: int | np.integer[Any] | None
    stripe_snr: _Number | None
    wavelet_order: int | np.integer[Any] | None
    wavelet_levels: int | np.integer[Any] | None
    wavelet_sigma: _Number | None

class _G10(TypedDict, total=False):
    delta_beta: _Number | None
    paganin_length: _Number | str | None
    unsharp: _Number | None
    unsharp_sigma: _Number | None

class _G11(TypedDict, total=False):
    rows: _Range | None

class _G12(TypedDict, total=False):
    devices: str | Sequence[str] | None
    memory: _Number | str | None
    device_memory: _Number | str | None
    wait_for_gpu: bool | None

class _G13(TypedDict, total=False):
    center: _Number | str | None

class _G14(TypedDict, total=False):
    method: Literal["auto", "fourier", "direct"] | None
    filter: Literal["ramp", "shepp-logan", "cosine", "hann", "hamming", "parzen", "none", "shepp_logan"] | None
    padding: Literal["edge", "zero"] | None
    oversample: int | np.integer[Any] | None
    mask: bool | None
    blend: _Number | None
    hann: _Number | None
    hann_y: _Number | None
    pad: _Number | None
    short_gap: _Number | None
    displaced: bool | Literal["auto", "on", "off"] | None

class _G15(TypedDict, total=False):
    precision: Literal["default", "high"] | None
    center_slope: _Number | None
    half_acquisition: bool | Literal["auto", "on", "off"] | None
    roi: _Numbers | None
    size: _Numbers | None
    spacing: _Numbers | None
    origin: _Numbers | None
    direction: _Numbers | None
    like: _Path | None

class _G16(TypedDict, total=False):
    type: npt.DTypeLike | None

class _G17(TypedDict, total=False):
    range: _Range | None
    preview: _Path | None
    resume: bool | None

class _G18(TypedDict, total=False):
    scratch: _Path | None

class _G19(TypedDict, total=False):
    overwrite: bool | None

class _G20(TypedDict, total=False):
    output: _Path | None

class _G21(TypedDict, total=False):
    angles: _Path | None
    flats: _Path | None
    darks: _Path | None

class _G22(TypedDict, total=False):
    preset: Literal["opencv", "opencv-cuda", "opencv_cuda"] | None
    window: _Numbers | None
    block: _Numbers | None
    stride: _Numbers | None
    cell: _Numbers | None
    bins: int | np.integer[Any] | None
    gamma: bool | Literal["on", "off"] | None
    edges: Literal["crop", "image"] | None
    colour: Literal["grey", "max-channel", "grey-14bit", "max_channel", "grey_14bit"] | None
    signed_gradient: bool | Literal["on", "off"] | None
    clip: _Number | None

class _G23(TypedDict, total=False):
    sigma: _Number | None

class _G24(TypedDict, total=False):
    threshold: _Number | None
    step: _Numbers | None
    padding: _Numbers | None
    scale: _Number | None
    levels: int | np.integer[Any] | None
    group_threshold: int | np.integer[Any] | None
    object: _Number | None

class _G25(TypedDict, total=False):
    regions: _Path | None
    same_regions: bool | None

class _G26(TypedDict, total=False):
    picture: _Path | None

class _G27(TypedDict, total=False):
    cost: _Number | None
    balanced: bool | None

class _G28(TypedDict, total=False):
    kernel_file: _Path | None
    skip: int | np.integer[Any] | None
    flyback: int | np.integer[Any] | None
    maps: _Path | None
    save_base: _Path | None
    save_repaired: _Path | None
    descan: Literal["none", "mean", "plane"] | None
    flip_y: bool | None
    scan_rotation: _Number | None

class _G29(TypedDict, total=False):
    mode: Literal["precise", "fast", "plain"] | None
    min_confidence: _Number | None
    repair: bool | Literal["on", "off"] | None

class _G30(TypedDict, total=False):
    max_shift: _Number | None

class _G31(TypedDict, total=False):
    scan_shape: _Numbers | None

class _G32(TypedDict, total=False):
    columns: int | np.integer[Any] | None
    rows: int | np.integer[Any] | None
    noise: bool | Literal["on", "off"] | None
    seed: int | np.integer[Any] | None

class _G33(TypedDict, total=False):
    views: int | np.integer[Any] | None
    angles: _Range | None
    center: _Number | None
    photons: _Number | None

class _G34(TypedDict, total=False):
    flat_frames: int | np.integer[Any] | None
    dark_frames: int | np.integer[Any] | None
    gzip: bool | None

class _G35(TypedDict, total=False):
    unevenness: _Number | None

class _G36(TypedDict, total=False):
    scale: _Number | str | None
    densities: Literal["contrast", "rtk"] | None

class _G37(TypedDict, total=False):
    frames: int | np.integer[Any] | None
    scene: Literal["texture", "smooth", "disc", "spots"] | None
    dose: _Number | None
    hot_pixels: int | np.integer[Any] | None

class Correct(_G0, _G1, _G2, _G3, _G4, _G5, _G6, _G7, _G8, _G9, _G10, _G11, _G12): ...
class Reconstruct(
    _G0, _G1, _G2, _G3, _G4, _G5, _G6, _G7, _G8, _G9, _G10, _G11, _G12, _G13, _G14, _G15, _G16, _G17, _G18, _G19
): ...
class FindCenter(_G0, _G1, _G2, _G3, _G4, _G5, _G6, _G7, _G8, _G9, _G10, _G11, _G12, _G14, _G15, _G19, _G20): ...
class Info(_G0, _G1, _G2, _G3, _G4, _G5, _G6, _G7, _G21): ...
class Projector(_G0, _G1, _G3, _G4, _G7, _G12, _G13, _G15): ...
class SimulateParallel(_G0, _G3, _G16, _G19, _G32, _G33, _G34, _G35): ...
class SimulateCone(_G0, _G3, _G7, _G16, _G19, _G32, _G33, _G36): ...
class RetrievePhase(_G3, _G4, _G6, _G10, _G11, _G12): ...
class Normalize(_G4, _G11, _G12): ...
class RemoveZingers(_G4, _G11, _G12): ...
class RemoveStripes(_G4, _G9, _G11, _G12): ...
class MinusLog(_G4, _G11, _G12): ...
class Linearize(_G4, _G11, _G12): ...
class BinPixels(_G4, _G11, _G12): ...
class Register(_G5, _G12, _G18, _G19, _G20, _G23, _G26, _G28, _G29, _G30, _G31): ...
class Hog(_G12, _G22, _G23): ...
class HogDescribe(_G12, _G19, _G22, _G23, _G25): ...
class HogScore(_G12, _G19, _G22, _G23, _G25): ...
class HogDetectFiles(_G12, _G19, _G22, _G23, _G24, _G26): ...
class HogTrain(_G12, _G19, _G22, _G23, _G25, _G27): ...
class Registrar(_G12, _G23, _G29, _G30): ...
class SimulateFrames(_G19, _G30, _G31, _G32, _G35, _G37): ...
class HogDetect(_G24): ...
