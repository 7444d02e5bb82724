"""An input is never replaced, and one that changes under a job gives an error, never a wrong result."""

import fcntl
import os
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from hog_tools import save, texture
from mishaps import paused
from program import raymill, refused, the_error
from scans import edf, metaimage, tiff_folder, virtual
from test_register_inputs import write_mib

FRAMES = np.random.default_rng(0).integers(1000, 9000, (8, 32, 64)).astype("u2")
SCAN = FRAMES.reshape(2, 4, 32, 64)
RECON = "--angles 0:180 --values line-integrals --center 31.5 --devices cpu"


def hdf5(frames=FRAMES, **storage):
    with h5py.File("in.h5", "w") as file:
        if isinstance(frames, h5py.VirtualLayout):
            file.create_virtual_dataset("data", frames)
        else:
            file.create_dataset("data", data=frames, **storage)


def external(frames=FRAMES):
    Path("in.raw").touch()
    hdf5(frames, external=[("in.raw", 0, h5py.h5f.UNLIMITED)])


def numbered_parts():
    """HDF5's own pattern of names, with no end."""
    virtual(FRAMES, [np.s_[:4], np.s_[4:]])
    space = h5py.h5s.create_simple((0, 32, 64), (h5py.h5s.UNLIMITED, 32, 64))
    space.select_hyperslab((0, 0, 0), (h5py.h5s.UNLIMITED, 1, 1), (4, 1, 1), (4, 32, 64))
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_virtual(space, b"part%b.h5", b"data", h5py.h5s.create_simple((4, 32, 64)))
    with h5py.File("in.h5", "w") as file:
        h5py.h5d.create(file.id, b"data", h5py.h5t.STD_U16LE, space, dcpl=properties)


def split_metaimage():
    metaimage("in.mhd", FRAMES, "in.raw")
    FRAMES.tofile("in.raw")


H5 = f"recon in.h5 --h5-data data {RECON} -o out.npy"
H5_SCAN = "register in.h5 --devices cpu -o out.csv"

# How each is made, the job, and the file to harm.
INPUTS = {
    "contiguous": (hdf5, H5, "in.h5"),
    "chunks": (lambda: hdf5(chunks=(1, 32, 64)), H5, "in.h5"),
    "gzip": (lambda: hdf5(compression=1, chunks=(1, 32, 64)), H5, "in.h5"),
    "chunks by HDF5": (lambda: hdf5(chunks=(1, 32, 64), maxshape=(8, None, 64)), H5, "in.h5"),
    "filter by HDF5": (lambda: hdf5(scaleoffset=0), H5, "in.h5"),
    "external": (external, H5, "in.raw"),
    "virtual": (lambda: hdf5(virtual(FRAMES, [np.s_[:4], np.s_[4:]])), H5, "part1.h5"),
    "virtual by HDF5": (lambda: hdf5(virtual(FRAMES, [np.s_[::2], np.s_[1::2]])), H5, "part1.h5"),
    "virtual pattern": (numbered_parts, H5, "part1.h5"),
    "4-D chunks": (lambda: hdf5(SCAN, chunks=(1, 1, 32, 64)), H5_SCAN, "in.h5"),
    "4-D virtual": (lambda: hdf5(virtual(SCAN, [np.s_[0], np.s_[1]])), H5_SCAN, "part1.h5"),
    "npy": (lambda: np.save("in.npy", FRAMES), f"recon in.npy {RECON} -o out.npy", "in.npy"),
    "tiff": (lambda: tiff_folder("in/p{}.tif", FRAMES), f"recon in {RECON} -o out.npy", "in/p5.tif"),
    "zip tiff": (
        lambda: tifffile.imwrite("in.tif", FRAMES, compression="zlib"),
        f"recon in.tif {RECON} -o out.npy",
        "in.tif",
    ),
    "edf": (lambda: Path("in.edf").write_bytes(edf(FRAMES)), f"recon in.edf {RECON} -o out.npy", "in.edf"),
    "mhd": (split_metaimage, f"recon in.mhd {RECON} -o out.npy", "in.raw"),
    "zip mha": (lambda: metaimage("in.mha", FRAMES, CompressedData=True), f"recon in.mha {RECON} -o out.npy", "in.mha"),
    "raw": (lambda: FRAMES.tofile("in.raw"), "register in.raw --raw 64x32:uint16 --devices cpu -o out.csv", "in.raw"),
    "mib": (lambda: write_mib("in.mib", FRAMES), "register in.mib --devices cpu -o out.csv", "in.mib"),
    **{
        name: (
            lambda name=name: save(name, texture(0, 64, 64)),
            f"hog describe {name} --devices cpu --window 64x64 -o out.npy",
            name,
        )
        for name in ("a.png", "a.jpg", "a.pgm", "a.tif")
    },
}


def shrink(path):
    os.truncate(path, os.path.getsize(path) // 2)


def refill(path):
    """As a copy over it that is under way."""
    size = os.path.getsize(path)
    shrink(path)
    os.truncate(path, size)


def harmed(job, harm):
    """The plan is printed once the input is open, and before its values are read."""
    with paused("write", job) as process:
        harm()
    return process


@pytest.mark.parametrize("kind", INPUTS)
def test_an_input_that_shrinks_or_vanishes(kind):
    make, job, victim = INPUTS[kind]
    make()
    output = Path(job.split()[-1])
    raymill(job)
    expected = output.read_bytes()
    whole = Path(victim).read_bytes()
    # A picture is read in one go, so there is nothing to mix.
    for harm in (shrink, os.remove) if job.startswith("hog") else (shrink, refill, os.remove):
        Path(victim).write_bytes(whole)
        os.utime(victim, (1, 1))
        process = harmed(job + " --overwrite", lambda harm=harm: harm(victim))
        if harm is not os.remove or process.returncode != 0:  # An open file outlives its name.
            assert process.returncode == 2, (harm, process.messages)
            assert Path(victim).stem in the_error(process.messages) or "in.h5" in the_error(process.messages)
        assert output.read_bytes() == expected, harm
        assert list(Path().glob("*.partial")) == []


def test_typed_files_may_be_edited_for_the_next_job():
    np.save("in.npy", FRAMES)
    np.savetxt("angles.txt", np.arange(8) * 22.5)
    job = "recon in.npy --values line-integrals --center 31.5 --angles angles.txt --devices cpu -o out.npy"
    assert harmed(job, lambda: Path("angles.txt").write_text("0")).returncode == 0


def test_values_that_hdf5_would_make_up_are_refused():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", SCAN.shape, "u2", chunks=(1, 1, 32, 64))[0] = SCAN[0]
    refused(H5_SCAN, saying=["4 of its 8 chunks"])
    hdf5(virtual(SCAN, [np.s_[0]]))
    refused(H5_SCAN, saying=["has a source for only"])
    hdf5(virtual(SCAN, [np.s_[0], np.s_[1]]))
    virtual(SCAN[:, :3], [np.s_[0], np.s_[1]])
    refused(H5_SCAN, saying=["part0.h5", "does not have"])
    os.remove("part0.h5")
    refused(H5_SCAN, saying=["part0.h5", "missing"])
    for frames, job in ((FRAMES, H5), (SCAN, H5_SCAN)):
        external(frames)
        shrink("in.raw")
        refused(job, saying=["in.raw", "cut off"])


def test_sources_are_found_beside_the_target_of_a_link():
    hdf5(virtual(FRAMES, [np.s_[:4], np.s_[4:]]))
    os.mkdir("elsewhere")
    os.symlink("../in.h5", "elsewhere/in.h5")
    raymill(H5, cwd="elsewhere")
    raymill(H5)
    np.testing.assert_array_equal(np.load("elsewhere/out.npy"), np.load("out.npy"))


def test_jpeg_pixels_that_libtiff_would_make_up_are_refused():
    save("a.tif", texture(0, 64, 64), compression="jpeg")
    with tifffile.TiffFile("a.tif") as file:
        middle = file.pages[0].dataoffsets[0] + file.pages[0].databytecounts[0] // 2
    data = Path("a.tif").read_bytes()
    Path("a.tif").write_bytes(data[:middle] + b"\xff\xd9" + data[middle + 2 :])
    refused("hog describe a.tif --window 64x64 -o out.npy", saying=["a.tif", "JPEG"])


def test_a_file_that_a_server_has_leased_is_called_back():
    np.save("in.npy", FRAMES)
    with open("in.npy", "rb+") as file:
        usual = signal.signal(signal.SIGIO, lambda *_: fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK))
        try:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            result = raymill("register in.npy --devices cpu -o out.csv")
        finally:
            signal.signal(signal.SIGIO, usual)
    assert "8 frames" in result.stderr


@pytest.fixture(scope="module")
def bystanders(tmp_path_factory):
    """A file for every part that an input can play."""
    folder = tmp_path_factory.mktemp("bystanders")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        external()
        for name, values in {
            "in": FRAMES,
            "one": FRAMES[:1],
            "angles": np.arange(8) * 22.5,
            "shifts": np.zeros((8, 2)),
        }.items():
            np.save(name, values)
        with h5py.File("theta.h5", "w") as file:
            file["theta"] = np.arange(8) * 22.5
        with h5py.File("linked.h5", "w") as file:
            file["exchange/data"] = h5py.ExternalLink("in.h5", "data")
            file["exchange/theta"] = h5py.ExternalLink("theta.h5", "theta")
        with h5py.File("four.h5", "w") as file:
            file.create_virtual_dataset("data", virtual(SCAN, [np.s_[0], np.s_[1]]))
        metaimage("like.mha", FRAMES)
        raymill("simulate cone --views 8 --rows 16 --columns 32 -o cone")
        tiff_folder("folder/p{}.tif", FRAMES)
        os.symlink("in.npy", "soft.npy")
        os.symlink(".", "here")
        Path("regions.csv").write_text("image,x,y,width,height\na.png,0,0,16,16\n")
        for seed, name in enumerate(("a.png", "b.png")):
            save(name, texture(seed, 16, 16))
        raymill("hog train --positives a.png --negatives b.png --window 16x16 -o model.xml")
    return folder


@pytest.mark.parametrize(
    "job",
    [
        f"recon in.npy {RECON} -o soft.npy",
        f"recon soft.npy {RECON} -o here/in.npy",
        f"recon in.npy {RECON} --values counts --flats one.npy -o one.npy",
        f"recon in.npy {RECON} --values counts --flat-level 9999 --darks one.npy -o one.npy",
        f"recon in.npy {RECON} --angles angles.npy -o angles.npy",
        f"recon in.npy {RECON} --shifts shifts.npy -o shifts.npy",
        f"recon in.h5 --h5-data data {RECON} -o in.mhd",
        "recon linked.h5 --values line-integrals --center 31.5 -o in.h5",
        "recon linked.h5 --values line-integrals --center 31.5 -o theta.h5",
        f"recon folder {RECON} -o folder/p3.tif",
        "recon cone --geometry cone.xml --pixel-size 1mm -o cone",
        "recon cone --geometry cone.xml --pixel-size 1mm --like like.mha -o like.mha",
        "register in.npy -o out.csv --aligned soft.npy",
        "register in.npy -o out.csv --base one.npy --save-base one.npy",
        "register in.npy -o out.csv --mask one.npy --mean one.npy",
        "register four.h5 -o part1.h5",
        "hog score --regions regions.csv --model model.xml -o regions.csv",
        "hog detect a.png --model model.xml -o out.csv --picture .",
    ],
)
def test_no_input_is_replaced(bystanders, job):
    shutil.copytree(bystanders, ".", symlinks=True, dirs_exist_ok=True)
    refused(job, "--overwrite --devices cpu", saying=["replace the input"])
