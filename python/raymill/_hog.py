"""Histograms of oriented gradients, and their scores under a support vector machine."""

from __future__ import annotations

import functools
import json
import math
import os
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._arrays import Input, Result, on_host
from ._calls import ProgressLike, engine, run
from ._errors import InputError, warn
from ._keywords import PATH_TYPES, RUNNING, Keywords, Path, Texts, options_of
from ._libraries import Array, place_of
from ._reports import Report, report_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _typed

Paths: TypeAlias = Path | Sequence[Path]

HOG = Keywords(_core.HogScoreJob, (*options_of(_core.HogOptions), *RUNNING))
DETECT = Keywords(_core.DetectOptions)
DESCRIBE_FILES = Keywords(_core.HogDescribeJob)
SCORE_FILES = Keywords(_core.HogScoreJob)
DETECT_FILES = Keywords(_core.HogDetectJob)
TRAIN_FILES = Keywords(_core.HogTrainJob)

_DETECTION = np.dtype([("box", "i8", 4), ("image", "i8"), ("score", "f8")])


class Scores(NamedTuple):
    """As the model's own library gives them. Both are floats for one region, and otherwise arrays."""

    score: Array
    label: Array


class Detections(NamedTuple):
    """Rows of (x, y, width, height) with their scores, the best first."""

    boxes: Array
    scores: Array


def read_image(path: Path) -> Array:
    """Reads a PNG, JPEG, TIFF or Netpbm file as `cv2.imread` does, in BGR order, but keeps a grey file grey."""
    return _core.read_picture(path)


class _Stack:
    """Images of one size."""

    def __init__(self, value: Path | Array) -> None:
        if isinstance(value, PATH_TYPES):
            value = read_image(value)  # type: ignore[arg-type]
        place = place_of(value)
        array = place.adopt(value)
        shape = tuple(array.shape)
        if place.type_name(array) != "uint8":
            raise TypeError(f"images must be uint8, not {place.type_name(array)}; scale them to 0 to 255 first")
        has_channels = len(shape) > 2 and shape[-1] in (1, 3, 4)
        self.channels = shape[-1] if has_channels else 1
        planes = shape[:-1] if has_channels else shape
        if len(planes) not in (2, 3):
            raise InputError(f"images must be ([image,] row, column[, channel]), and their shape is {shape}")
        self.leading = planes[:-2]
        self.pixels = math.prod(planes)
        if has_channels:
            value = place.present(array.reshape(*planes[:-1], planes[-1] * self.channels))
        self.input = Input(value, "images", in_parts=False)


class _Batch:
    """Images with their regions. `shape` is that of a result with one value for each."""

    def __init__(self, images: Any, regions: Array) -> None:
        is_list = isinstance(images, list | tuple)
        stacks = [_Stack(image) for image in (images if is_list else [images])]
        if not stacks:
            raise InputError("the list of images is empty")
        self.inputs = [stack.input for stack in stacks]
        self.data = [(stack.input.data, stack.channels) for stack in stacks]
        count = sum(stack.input.shape[0] for stack in stacks)
        self.shape = (count,) if is_list else stacks[0].leading
        self.regions = None if regions is None else self._rows(np.asarray(on_host(regions)), count)
        pixels = sum(stack.pixels for stack in stacks)
        self.size = (pixels.bit_length(), math.prod(self.shape).bit_length())

    def _rows(self, regions: Array, images: int) -> Array:
        if regions.shape == (0,):
            regions = regions.reshape(0, 4)
        if regions.ndim not in (1, 2) or regions.shape[-1] not in (4, 5):
            raise InputError(
                f"regions must be rows of x, y, width, height[, image], and their shape is {regions.shape}"
            )
        if regions.dtype.kind not in "iu" and not np.all((regions == np.rint(regions)) & (np.abs(regions) < 2**53)):
            raise InputError("regions must be whole numbers of pixels")
        if regions.shape[-1] == 5:
            self.shape = regions.shape[:-1]
            return np.ascontiguousarray(regions.reshape(-1, 5), np.int64)
        self.shape += regions.shape[:-1]
        rows = np.empty((images, regions.size // 4, 5), np.int64)
        rows[..., :4] = regions
        rows[..., 4] = np.arange(images)[:, None]
        return rows.reshape(-1, 5)

    def present(self, values: Array) -> Array:
        place = self.inputs[0].place
        return place.present(place.from_host(np.array(values)))


class Hog:
    """One set-up and, for scores, one model. Any number of threads may share it.

    Images are uint8, as (row, column) or (row, column, channel) in BGR or BGRA order. The methods take one, or a file,
    or a stack of them, or a list. Regions are (x, y, width, height), which apply to each image, or have the image's
    number as a fifth value. Without regions, each whole image is one. Results have the leading axes of the images and
    then of the regions, in the images' library and on their device.

    Attributes
    ----------
    length
        The number of values in a descriptor.
    setup
        The keywords, as the model and the preset completed them.
    devices, facts
        Where it runs, and what was found in the model.
    """

    __module__ = "raymill"

    @HOG.document
    def __init__(self, model: Path | None = None, **options: Unpack[_typed.Hog]) -> None:
        """`model` is an OpenCV SVM or HOGDescriptor file, or a LIBSVM or LIBLINEAR model. Without one it describes."""
        self.__setstate__(
            HOG.texts(options, model=None if model is None else os.path.abspath(os.path.expanduser(model)))
        )

    def __getstate__(self) -> Texts:
        return self._texts

    def __setstate__(self, texts: Texts) -> None:
        self._texts = texts
        job = HOG.core(texts)
        self._core = run(lambda watch: _core.Hog(engine(), job))
        self._quick: set[Hashable] = set()
        self.length = self._core.length()
        self.setup = {name.replace("-", "_"): value for name, value in json.loads(self._core.setup()).items()}
        self.devices = self._core.devices()
        self.facts = self._core.facts()
        for warning in self._core.warnings():
            warn(warning)

    def describe(
        self, images: Paths | Array, regions: Array = None, *, out: Array = None, progress: ProgressLike = None
    ) -> Array:
        """Returns a float32 descriptor for each region."""
        batch = _Batch(images, regions)
        shape = (*batch.shape, self.length)
        result = Result(out, batch.inputs[0], inputs=batch.inputs[1:], in_parts=False)
        descriptors = result.rows(shape)
        if descriptors is not None:
            work = functools.partial(self._core.describe, batch.data, batch.regions, descriptors)
            run(work, progress, self._quick, ("describe", batch.size))
        return result.finish()

    def score(self, images: Paths | Array, regions: Array = None, *, progress: ProgressLike = None) -> Scores:
        """Returns the model's score and label for each region."""
        batch = _Batch(images, regions)
        packed = run(
            lambda watch: self._core.score(batch.data, batch.regions, watch), progress, self._quick, batch.size
        )
        pairs = np.frombuffer(packed).reshape(*batch.shape, 2)
        if not batch.shape:
            return Scores(*pairs.tolist())
        return Scores(batch.present(pairs[..., 0]), batch.present(pairs[..., 1]))

    @DETECT.document
    def detect(
        self, image: Path | Array, *, progress: ProgressLike = None, **options: Unpack[_typed.HogDetect]
    ) -> Detections:
        """Searches one image at many scales, as `detectMultiScale` does. The model is linear, and of two classes."""
        batch = _Batch(image, None)
        if batch.shape:
            raise InputError(f"detect takes one image, not a stack or list of {batch.shape[0]}")
        search = DETECT.parse(options)
        size = (batch.size, DETECT.texts(options))
        packed = run(lambda watch: self._core.detect(batch.data, search, watch), progress, self._quick, size)
        found = np.frombuffer(packed, _DETECTION)
        return Detections(batch.present(found["box"]), batch.present(found["score"]))


def _run_on_files(
    job: Any, progress: ProgressLike, images: Any, positives: Any = None, negatives: Any = None
) -> Report:
    files = [
        [paths] if isinstance(paths, PATH_TYPES) else list(paths or ()) for paths in (images, positives, negatives)
    ]
    return report_of(run(lambda watch: job.run(engine(), files, watch), progress))


@DESCRIBE_FILES.document
def hog_describe(
    images: Paths | None = None, *, output: Path, progress: ProgressLike = None, **options: Unpack[_typed.HogDescribe]
) -> Report:
    """`raymill hog describe`: from files, folders or patterns of images to a `.npy` file."""
    return _run_on_files(DESCRIBE_FILES.parse(options, output=output), progress, images)


@SCORE_FILES.document
def hog_score(
    images: Paths | None = None,
    *,
    model: Path,
    output: Path,
    progress: ProgressLike = None,
    **options: Unpack[_typed.HogScore],
) -> Report:
    """`raymill hog score`: from files, folders or patterns of images to a table of scores."""
    return _run_on_files(SCORE_FILES.parse(options, model=model, output=output), progress, images)


@DETECT_FILES.document
def hog_detect(
    images: Paths, *, model: Path, output: Path, progress: ProgressLike = None, **options: Unpack[_typed.HogDetectFiles]
) -> Report:
    """`raymill hog detect`: from files, folders or patterns of images to a table of boxes."""
    return _run_on_files(DETECT_FILES.parse(options, model=model, output=output), progress, images)


@TRAIN_FILES.document
def hog_train(
    images: Paths | None = None,
    *,
    positives: Paths | None = None,
    negatives: Paths | None = None,
    output: Path,
    progress: ProgressLike = None,
    **options: Unpack[_typed.HogTrain],
) -> Report:
    """`raymill hog train`: from labelled regions of images, or whole images of each kind, to a linear model."""
    return _run_on_files(TRAIN_FILES.parse(options, output=output), progress, images, positives, negatives)
