"""Registration of frames with known shifts."""

import numpy as np
import pytest
import raymill
from libraries import relative_rms


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    """The file, its twelve frames and their true shifts."""
    report = raymill.simulate_frames(
        tmp_path_factory.mktemp("series") / "frames.npy", frames=12, rows=64, columns=96, dose=2000, max_shift=4
    )
    truth = np.genfromtxt(report.truth, delimiter=",", names=True)
    return report.output, np.load(report.output), np.column_stack([truth["dy"], truth["dx"]])


def test_shifts_are_the_true_ones(library, series):
    _, frames, truth = series
    result = raymill.register(library.late(frames), library.array(frames[0]), aligned=True, mean=True)
    np.testing.assert_allclose(library.numpy(result.shifts), truth, atol=0.05)
    assert library.numpy(result.confidence).min() > 8
    assert not library.numpy(result.flag).any()
    inside = np.s_[..., 8:-8, 8:-8]
    aligned = library.numpy(result.aligned)[inside]
    assert relative_rms(aligned, np.broadcast_to(frames[0][inside], aligned.shape)) < 0.05
    assert relative_rms(library.numpy(result.mean)[inside], aligned.mean(axis=0)) < 1e-5


def test_files_and_arrays_mix(series):
    path, frames, _ = series
    np.save("base.npy", frames[3])
    expected = raymill.register(frames, frames[3], aligned=True, mean=True)
    for result in (raymill.register(path, frames[3]), raymill.register(frames, "base.npy")):
        np.testing.assert_array_equal(result.shifts, expected.shifts)
    result = raymill.register(path, 3, output="shifts.csv", aligned="aligned.npy", mean="mean.npy")
    np.testing.assert_allclose(result.shifts, expected.shifts, atol=0.01)
    np.testing.assert_allclose(
        np.genfromtxt("shifts.csv", delimiter=",", names=True)["dx"], result.shifts[:, 1], atol=1e-5
    )
    assert (result.aligned, result.report.shape) == (None, frames.shape)
    assert relative_rms(np.load("aligned.npy"), expected.aligned) < 1e-3
    assert relative_rms(np.load("mean.npy")[0], expected.mean) < 1e-3


def test_a_scan_keeps_its_axes(library, series):
    _, frames, truth = series
    scan = library.array(frames.reshape(3, 4, 64, 96))
    out = library.array(np.zeros((3, 3, 2), "f4"))
    result = raymill.register(scan[:, :3], 0, out=out)
    assert result.shifts is out
    assert result.report.scan_shape == (3, 3)
    np.testing.assert_allclose(library.numpy(out), truth.reshape(3, 4, 2)[:, :3], atol=0.05)


def test_a_mask_and_a_kernel_may_be_arrays(series):
    _, frames, truth = series
    frames = frames.copy()
    frames[:, 20:23, 30:33] = 60000
    mask = frames[0] == 60000
    result = raymill.register(frames, 0, mask=mask, kernel=np.ones((3, 3)), repair=False)
    np.testing.assert_allclose(result.shifts, truth, atol=0.2)


def test_a_blank_frame_has_no_shift(series):
    frames = series[1].copy()
    frames[5] = 0
    with pytest.warns(raymill.JobWarning, match="1 blank, 0 below min_confidence="):
        result = raymill.register(frames, 0)
    assert result.flag.tolist() == [0] * 5 + [1] + [0] * 6
    assert np.isnan(result.shifts[5]).all()


def test_a_registrar_takes_frames_one_or_many_at_a_time(library, series):
    _, frames, truth = series
    registrar = raymill.Registrar(library.array(frames[0]), kernel="gaussian")
    np.testing.assert_allclose(library.numpy(registrar.measure(library.late(frames)).shifts), truth, atol=0.05)
    for frame, shift in zip(frames[:3], truth, strict=False):
        np.testing.assert_allclose(library.numpy(registrar.measure(library.late(frame)).shifts), shift, atol=0.05)
    with pytest.raises(ValueError, match="the frames are 1 x 64 x 95"):
        registrar.measure(library.array(frames[0, :, 1:]))
