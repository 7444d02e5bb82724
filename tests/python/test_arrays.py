"""Every kind of array gives what the job on files gives."""

import os
import tracemalloc

import h5py
import numpy as np
import pytest
import raymill
from libraries import relative_rms
from raymill import _arrays, _libraries


def test_the_result_is_in_the_same_library_and_inputs_are_unchanged(library, counts, fields, setup, volume):
    scan = library.array(counts)
    own = {name: library.array(frames) for name, frames in fields.items()}
    angles = library.array(np.arange(90) * 2.0)
    for _ in range(3):  # A repeated call takes a shorter way.
        result = raymill.reconstruct(scan, **{**setup, **own, "angles": angles})
        assert relative_rms(library.numpy(result), volume) < 1e-6
    np.testing.assert_array_equal(library.numpy(scan), counts)
    np.testing.assert_array_equal(library.numpy(own["flats"]), fields["flats"])


def test_work_waits_for_the_callers_stream(library, counts, setup, volume):
    for _ in range(3):
        result = raymill.reconstruct(library.late(counts), **setup)
        assert relative_rms(library.numpy(result), volume) < 1e-6
        out = library.late(np.ones_like(volume))
        raymill.reconstruct(counts, **setup, out=out)
        assert relative_rms(library.numpy(out), volume) < 1e-6


def spread(values, steps):
    """Room for `values` at every few elements, and the index that finds them."""
    room = np.zeros([step * length + 1 for step, length in zip(steps, values.shape, strict=True)], values.dtype)
    index = tuple(slice(1, None, step) for step in steps)
    room[index] = values
    return room, index


@pytest.mark.parametrize("steps", [(1, 1, 1), (2, 3, 1), (1, 1, 2)])
def test_strided_input_and_output(library, counts, setup, volume, steps):
    room, index = spread(counts.astype("f4"), steps)
    expected, place = spread(volume, steps)
    out = library.array(np.zeros_like(expected))
    view = out[place]
    assert raymill.reconstruct(library.array(room)[index], **setup, out=view) is view
    assert relative_rms(library.numpy(out), expected) < 1e-6


def test_sinograms_seen_as_projections(library, counts, setup, volume):
    sinograms = library.array(np.ascontiguousarray(counts.swapaxes(0, 1)))
    assert relative_rms(library.numpy(raymill.reconstruct(sinograms.swapaxes(0, 1), **setup)), volume) < 1e-6
    assert relative_rms(library.numpy(raymill.reconstruct(sinograms, **setup, order="sinograms")), volume) < 1e-6


def unaligned(values):
    return np.frombuffer(b"x" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


def mapped(values):
    np.save("scan.npy", values)
    return np.load("scan.npy", mmap_mode="r")


FORMS = {
    "fortran": np.asfortranarray,
    "reversed": lambda values: values[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "reversed views": lambda values: values[::-1].copy()[::-1],
    "unaligned": unaligned,
    "mapped": mapped,
    "list": np.ndarray.tolist,
    **{code: lambda values, code=code: values.astype(code) for code in [">u2", ">f4", "i4", "u8", "q", "f8", "g"]},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("largest_copy", [0, 1 << 30], ids=["in parts", "copied"])
def test_every_form_of_host_array(counts, setup, volume, form, largest_copy, monkeypatch):
    monkeypatch.setattr(_arrays, "LARGEST_COPY", largest_copy)
    assert relative_rms(raymill.reconstruct(FORMS[form](counts), **setup), volume) < 1e-6


def test_a_broadcast_array(counts):
    same_rows = np.broadcast_to(counts[:, :1], counts.shape)
    keywords = {"flats": 30000, "center": 32}
    expected = raymill.reconstruct(same_rows.copy(), (0, 180), **keywords)
    np.testing.assert_array_equal(raymill.reconstruct(same_rows, (0, 180), **keywords), expected)


def test_nothing_is_copied():
    scan, out = np.ones((200, 80, 64), "u2")[:, ::2], np.empty((40, 64, 64), "f4")
    raymill.reconstruct(scan, (0, 180), flats=2, center=32, out=out)
    tracemalloc.start()
    raymill.reconstruct(scan, (0, 180), flats=2, center=32, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes / 10


def test_one_sinogram_gives_one_slice(library, counts, fields, volume):
    for flats in (fields["flats"][:, 2], fields["flats"][:, 2].mean(axis=0)):
        keywords = {"center": 32.25, "flats": flats, "darks": fields["darks"][:, 2]}
        image = raymill.reconstruct(library.array(counts)[:, 2], (0, 180), **keywords)
        assert relative_rms(library.numpy(image), volume[2]) < 2e-3  # A GPU has another kernel for one slice.


@pytest.mark.parametrize(("dtype", "tolerance"), [("f2", 1e-3), ("f8", 1e-6)])
def test_out_decides_the_type(library, counts, setup, volume, dtype, tolerance):
    out = library.array(np.zeros(volume.shape, dtype))
    raymill.reconstruct(counts, **setup, out=out)
    assert relative_rms(library.numpy(out), volume) < tolerance


def test_integer_voxels(counts, setup, volume):
    codes, report = raymill.reconstruct(counts, **setup, type=np.uint16, range=(-0.1, 0.3), return_report=True)
    assert codes.dtype == np.uint16
    assert report.range == [-0.1, 0.3]
    np.testing.assert_allclose(codes * (0.4 / 65535) - 0.1, volume, atol=0.4 / 65535)


def test_out_may_be_the_input(library):
    values = np.random.default_rng(1).random((64, 64, 64), "f4")
    keywords = {"angles": (0, 180), "values": "line-integrals", "center": 31.5}
    both = library.array(values)
    raymill.reconstruct(both, **keywords, out=both)
    assert relative_rms(library.numpy(both), raymill.reconstruct(values, **keywords)) < 1e-6


@pytest.mark.parametrize(
    ("out", "error", "words"),
    [
        (np.zeros((5, 64, 63), "f4"), ValueError, r"out has the shape \(5, 64, 63\), and the result \(5, 64, 64\)"),
        (np.zeros((5, 64, 64), "i4"), TypeError, "out is int32"),
        (np.broadcast_to(np.float32(0), (5, 64, 64)), ValueError, "read-only"),
        ([0.0], TypeError, "not list"),
    ],
)
def test_a_wrong_out_is_refused(counts, setup, out, error, words):
    with pytest.raises(error, match=words):
        raymill.reconstruct(counts, **setup, out=out)
    assert not np.any(out)


@pytest.mark.parametrize(
    ("scan", "error", "words"),
    [
        (np.zeros((9, 2, 8), complex), TypeError, "real numbers"),
        (np.zeros((0, 2, 8)), ValueError, "not be empty"),
        (np.zeros(8), ValueError, "2 or 3 axes"),
        (np.ma.masked_equal(np.eye(9), 1), ValueError, "mask"),
        (None, TypeError, "not NoneType"),
    ],
)
def test_a_wrong_scan_is_refused(scan, error, words):
    with pytest.raises(error, match=words):
        raymill.reconstruct(scan, (0, 180), values="line-integrals", center=4)


def test_tensors_that_need_converting(counts, setup):
    torch = pytest.importorskip("torch")
    scan = torch.from_numpy(counts.astype("f4")).bfloat16().requires_grad_()
    with pytest.warns(raymill.JobWarning, match="no gradient"):
        result = raymill.reconstruct(scan, **setup, type=torch.float32)
    np.testing.assert_array_equal(result.numpy(), raymill.reconstruct(scan.detach().float().numpy(), **setup))


@pytest.fixture(params=["h5py", "zarr"])
def data_set(request):
    """Makes a data set of the values, in chunks."""
    with h5py.File("sets.h5", "w") as file:

        def make(name, values, chunks):
            if request.param == "h5py":
                return file.create_dataset(name, data=values, chunks=chunks, compression="gzip")
            made = pytest.importorskip("zarr").open(
                name, mode="w", shape=values.shape, chunks=chunks, dtype=values.dtype
            )
            made[...] = values
            return made

        yield make


def test_data_sets_in_and_out(data_set, counts, fields, setup, volume):
    scan = data_set("scan", counts.astype(">u2"), (7, 2, 40))
    own = {name: data_set(name, frames, (1, 5, 64)) for name, frames in fields.items()}
    own["angles"] = data_set("angles", np.arange(90) * 2.0, (90,))
    assert relative_rms(raymill.reconstruct(scan, **{**setup, **own}), volume) < 1e-6
    out = data_set("out", np.zeros_like(volume), (2, 30, 30))
    assert raymill.reconstruct(scan, **setup, out=out) is out
    assert relative_rms(out[...], volume) < 1e-6


def test_a_data_set_is_corrected_in_place_in_either_order(data_set, counts):
    transmission = counts.astype("f4") / 30000
    for order in ("projections", "sinograms"):
        both, out = data_set(order, transmission, (7, 2, 40)), data_set(f"{order}-out", 0 * transmission, (7, 2, 40))
        raymill.minus_log(transmission, out=out, order=order)
        raymill.minus_log(both, out=both, order=order)
        for result in (out, both):
            np.testing.assert_allclose(result[...], -np.log(transmission), atol=1e-5)


def is_written_in_parts(out, given):
    return isinstance(_arrays.Result(out, _arrays.Input(given, "data")).storage(out.shape), raymill._core.Writer)


def test_a_data_set_is_written_in_parts_unless_it_may_be_the_input():
    zarr = pytest.importorskip("zarr")
    form = {"shape": (4, 5, 6), "dtype": "f4"}
    group, in_memory = zarr.open_group("group", mode="w"), zarr.open_group({}, mode="w")
    with h5py.File("sets.h5", "w") as file:
        apart = [zarr.open(name, mode="w", **form) for name in ("a", "b")]
        apart += [zarr.zeros(**form), zarr.zeros(**form)]
        for name in "ab":
            apart += [group.create_array(name, **form), in_memory.create_array(name, **form)]
            apart.append(file.create_dataset(name, **form))
        for out in apart:
            assert [is_written_in_parts(out, given) for given in apart] == [out is not given for given in apart]

        os.symlink("group", "link")
        for path in ("group/a", "link/a", os.path.abspath("group/a")):
            assert not is_written_in_parts(group["a"], zarr.open(path, mode="r"))
        assert not is_written_in_parts(in_memory["a"], in_memory["a"])
        layout = h5py.VirtualLayout(**form)
        layout[...] = h5py.VirtualSource(file["a"])
        for alias in (file["a"], Watched(file["a"]), file.create_virtual_dataset("virtual", layout)):
            assert not is_written_in_parts(file["a"], alias)


@pytest.mark.parametrize("slab", [1, 50, 200, 3000])
def test_copies_in_slabs_lose_nothing(data_set, counts, slab, monkeypatch):
    transmission = counts[:16].astype("f4") / 30000
    monkeypatch.setattr(_libraries, "SLAB_VALUES", slab)
    both, strided = data_set("both", transmission, (7, 2, 40)), np.asfortranarray(0 * transmission)
    raymill.minus_log(both, out=both)
    raymill.minus_log(np.asfortranarray(transmission), out=strided)
    for result in (both, strided):
        np.testing.assert_allclose(result[...], -np.log(transmission), atol=1e-5)


def test_a_data_set_of_four_axes(data_set):
    frames = np.random.default_rng(2).poisson(50, (40, 40)).astype("u2")
    scan = np.array([[np.roll(frames, (line, point), (0, 1)) for point in range(5)] for line in range(4)])
    aligned = data_set("aligned", np.zeros(scan.shape, "f4"), (3, 2, 40, 40))
    result = raymill.register(data_set("scan", scan, (2, 2, 16, 40)), frames, aligned=aligned)
    np.testing.assert_allclose(result.shifts, np.moveaxis(np.indices((4, 5)), 0, -1), atol=0.05)
    np.testing.assert_array_equal(aligned[...], raymill.register(scan, frames, aligned=True).aligned)


@pytest.mark.parametrize("frames", [(0, 20), (3, 4), (3, 17), (5, 15), (4, 6)])
def test_frames_of_a_scan_are_found_in_its_lines(frames):
    numbers = np.arange(20).reshape(4, 5, 1, 1)
    indices = _arrays.Axes(4, points=5).indices((slice(*frames), slice(0, 1), slice(0, 1)))
    assert [n for index in indices for n in numbers[index].ravel()] == list(range(*frames))


class Watched:
    def __init__(self, values, failure=None):
        self.values, self.shape, self.dtype, self.failure = values, values.shape, values.dtype, failure
        self.reads = np.zeros(values.shape, int)

    def __getitem__(self, index):
        if self.failure:
            raise self.failure
        self.reads[index] += 1
        return self.values[index]


def test_only_the_rows_that_are_needed_are_read(counts, setup, volume):
    scan = Watched(counts)
    assert relative_rms(raymill.reconstruct(scan, **setup, rows=(2, 4)), volume[2:4]) < 2e-3
    np.testing.assert_array_equal(scan.reads, np.broadcast_to(np.array([0, 0, 1, 1, 0])[:, None], counts.shape))


@pytest.mark.parametrize("destination", [{}, {"output": "volume.h5"}])
def test_a_data_sets_own_exception_reaches_the_caller(counts, setup, destination, tmp_path):
    failure = ConnectionError("the store is gone")
    with pytest.raises(ConnectionError) as raised:
        raymill.reconstruct(Watched(counts, failure), **setup, **destination)
    assert raised.value is failure
    assert not list(tmp_path.iterdir())
