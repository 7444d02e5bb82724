"""PyHST's parameter files: each key by its effect, against arrays that NumPy prepares."""

import os
import shutil
from pathlib import Path

import fabio
import h5py
import numpy as np
import pytest
from program import radii, raymill, refused, relative_rms
from scans import edf

VIEWS, ROWS, COLUMNS, CENTER = 60, 6, 48, 22.25
KEYS = f"""! A scan
FILE_PREFIX = p
NUM_LAST_IMAGE = {VIEWS - 1}
NUM_IMAGE_1 = {COLUMNS}
NUM_IMAGE_2 = {ROWS}
ANGLE_BETWEEN_PROJECTIONS = 3.0
ROTATION_AXIS_POSITION = {CENTER}
END_VOXEL_1 = {COLUMNS}
END_VOXEL_2 = {COLUMNS}
END_VOXEL_3 = {ROWS}
OPTIONS = {{'axis_to_the_center': 'Y'}}
"""
RANDOM = np.random.default_rng(0)
T = RANDOM.uniform(0.3, 0.9, (VIEWS, ROWS, COLUMNS)).astype("f4")  # Noise hides no fault.
DARK = RANDOM.uniform(90, 110, (ROWS, COLUMNS)).astype("f4")
FLATS = RANDOM.uniform(1000, 2000, (4, ROWS, COLUMNS)).astype("f4")
FIELDS = "SUBTRACT_BACKGROUND = YES\nBACKGROUND_FILE = dark.edf\nCORRECT_FLATFIELD = YES\nFLATFIELD_CHANGING = YES\n"


def write_frames(frames, pattern="p{:04}.edf", numbers=range(1000)):
    for number, frame in zip(numbers, frames, strict=False):
        Path(pattern.format(number)).write_bytes(edf(np.ascontiguousarray(frame, "f4")))


@pytest.fixture(autouse=True)
def frames(in_new_folder):
    write_frames(T)
    write_frames([DARK], "dark.edf")


def write_par(keys):
    Path("scan.par").write_text(KEYS + keys)


def pyhst(keys="", options=""):
    write_par(keys)
    raymill("recon scan.par -o par.npy --overwrite", options)
    return np.load("par.npy")


def plain(values=T, options=""):
    """What the defaults above stand for, in 1/cm. Later options override earlier ones."""
    np.save("plain.npy", values.astype("f4"))
    defaults = f"--values transmission --angles 0:180 --center {CENTER} --pixel-size 10um --mask"
    raymill("recon plain.npy -o rec.npy --overwrite", defaults, options)
    return 10 * np.load("rec.npy")


def assert_same(volume, truth, tolerance=1e-4):
    assert volume.shape == truth.shape
    assert relative_rms(volume, truth) < tolerance


def test_the_tooth(real_data):
    shutil.copytree(real_data / "tooth_pyhst", "tooth")
    os.rename("tooth/tooth.par", "tooth/TOOTH.PAR")
    assert "1/cm" in raymill("recon tooth/TOOTH.PAR --method direct").stdout
    inside = radii(640) < 290
    volume = np.fromfile("tooth/tooth.vol", "<f4").reshape(640, 640)
    assert relative_rms(volume[inside], 1000 * np.load(real_data / "tooth_row0_fbp.npy")[inside]) < 1e-3
    info = dict(line.split(" = ", 1) for line in Path("tooth/tooth.vol.info").read_text().splitlines()[1:])
    assert [float(info[key]) for key in ("NUM_X", "NUM_Y", "NUM_Z", "voxelSize")] == [640, 640, 1, 10]
    shown = raymill("info tooth/TOOTH.PAR")
    assert "181 views of 2 rows and 640 columns" in shown.stdout
    assert "IMAGE_PIXEL_SIZE_1" in shown.stdout
    assert shown.stderr == ""


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ("IMAGE_PIXEL_SIZE_1 = 2.5", "--pixel-size 2.5um"),
        ("ANGLE_BETWEEN_PROJECTIONS = -2.9\nANGLE_OFFSET = 20", "--angles 20:-154"),
        ("ROTATION_AXIS_POSITION = 25,5", "--center 25.5"),
        ("START_VOXEL_3 = 2\nEND_VOXEL_3 = 4", "--rows 1:4"),
        ("START_VOXEL_1 = 3\nEND_VOXEL_1 = 22\nEND_VOXEL_2 = 10", "--roi 14:34,19:29"),
        ("OPTIONS = {'padding': '0'}", "--padding zero"),
        ("ZEROOFFMASK = 0", "--mask=false"),
        ("FBFILTER = -1", "--filter none"),
        ("NO_SINOGRAM_FILTERING = 1", "--filter none"),
        ('DO_CCD_FILTER = YES\nCCD_FILTER = "CCD_Filter"\nCCD_FILTER_PARA = {"threshold": 0.1 }', "--zingers 0.1"),
        ("DO_PAGANIN = 1\nPAGANIN_Lmicron = 40\nPAGANIN_MARGE = 3", "--paganin-length 40um"),
        ("DO_PAGANIN=1\nPAGANIN_Lmicron=40\nPUS=1.5\nPUC=2", "--paganin-length 40um --unsharp 2 --unsharp-sigma 1.5"),
        ("DOUBLEFFCORRECTION = 1", "--stripes double-flat"),
        ("DOUBLEFFCORRECTION_ONTHEFLY = 1\nFF2_SIGMA = 2", "--stripes double-flat --stripe-window 7"),
        ("FW_LEVELS = 2", "--stripes wavelet --wavelet-levels 2 --wavelet-order 15 --wavelet-sigma 1"),
        (
            "FW_LEVELS = 3\nFW_WNAME = 'haar'\nFW_SIGMA = 3",
            "--stripes wavelet --wavelet-levels 3 --wavelet-order 1 --wavelet-sigma 3",
        ),
    ],
)
def test_a_key_does_what_its_option_does(keys, options):
    volume, usual = pyhst(keys), plain()
    assert_same(volume, plain(T, options), 1e-3)
    assert volume.shape != usual.shape or relative_rms(volume, usual) > 0.01


def test_filters():
    assert_same(pyhst("FBFILTER = 1"), plain())
    angles = np.radians(3 * np.arange(VIEWS))
    y, x = np.indices((COLUMNS, COLUMNS)) - (COLUMNS - 1) / 2
    rays = [CENTER + x * np.cos(angle) - y * np.sin(angle) for angle in angles]
    smeared = sum(np.interp(u, range(COLUMNS), -np.log(row)) for u, row in zip(rays, T[:, 0], strict=True))
    inside = radii(COLUMNS) < 21
    for method, tolerance in [("direct", 1e-3), ("fourier", 0.02)]:
        volume = pyhst("FBFILTER = -1", f"--method {method}")
        assert_same(volume[0][inside], 1000 * np.pi / VIEWS * smeared[inside], tolerance)


def test_logarithm_and_clipping():
    assert_same(pyhst("ZEROCLIPVALUE = 0.4\nONECLIPVALUE = 0.8"), plain(T.clip(0.4, 0.8)))
    assert_same(pyhst("TAKE_LOGARITHM = NO"), plain(T, "--values line-integrals"))
    extreme = np.where(T < 0.31, 0, np.where(T > 0.89, 50, T))
    write_frames(extreme)
    assert_same(pyhst(), plain(extreme.clip(1e-9, 10)))


@pytest.mark.parametrize(
    ("keys", "pattern", "numbers"),
    [
        ("FILE_POSTFIX = .EDF\nLENGTH_OF_NUMERICAL_PART = 6", "q{:06}.EDF", range(VIEWS)),
        ("NUMBER_LENGTH_VARIES = YES", "q{}.edf", range(VIEWS)),
        ("NUM_FIRST_IMAGE = 5\nNUM_LAST_IMAGE = 124\nFILE_INTERVAL = 2", "q{:04}.edf", range(5, 125, 2)),
        ("FILE_PREFIX = it's 360° é[1]_ # bare", "it's 360° é[1]_{:04}.edf", range(VIEWS)),
        ("FILE_PREFIX = 'a#b;{}' ! quoted", "a#b;{{}}{:04}.edf", range(VIEWS)),
        ("FILE_PREFIX = /gone/for/good/q", "q{:04}.edf", range(VIEWS)),
        ("FILE_PREFIX = /gone/for/good/p", "good/p{:04}.edf", range(VIEWS)),
    ],
)
def test_names(keys, pattern, numbers):
    os.mkdir("good")
    write_frames(T**2, pattern, numbers)
    assert_same(pyhst(f"FILE_PREFIX = q\n{keys}"), plain(T**2))


@pytest.mark.parametrize("keys", ["all.edf\nMULTIFRAME = 2", "cube.edf\nMULTIFRAME = 1", "all.h5\nPROJ_DS_NAME = a/b"])
def test_all_frames_in_one_file(keys):
    stack = np.ones((2 * VIEWS + 5, ROWS, COLUMNS), "f4")
    stack[3:-2:2] = T
    Path("all.edf").write_bytes(b"".join(map(edf, stack)))
    header = f"{{\nByteOrder = LowByteFirst ;\nDataType = Float ;\nDim_1 = {COLUMNS} ;\nDim_2 = {ROWS} ;\n"
    Path("cube.edf").write_bytes(f"{header}Dim_3 = {len(stack)} ;\n}}\n".encode() + stack.tobytes())
    with h5py.File("all.h5", "w") as file:
        file["a/b"] = stack
    keys = f"FILE_PREFIX = {keys}\nNUM_FIRST_IMAGE = 3\nFILE_INTERVAL = 2\nNUM_LAST_IMAGE = "
    assert_same(pyhst(f"{keys}121"), plain())
    write_par(f"{keys}125")
    refused("recon scan.par", saying=["0 to 124", "frame 125"])


def counts(moments, frames):
    """Of views at these frames, under flats that drift linearly between those moments."""
    weights = np.stack([np.interp(frames, moments, one) for one in np.eye(len(moments))], axis=1)
    return DARK + T * (np.tensordot(weights, FLATS[: len(moments)], 1) - DARK)


@pytest.mark.parametrize(
    ("keys", "numbers", "moments"),
    [
        ("FF_FILE_INTERVAL = 20", [0, 20, 40, 60], [0, 20, 40, 60]),
        ("FF_FILE_INTERVAL = 25\nFF_NUM_FIRST_IMAGE = 7\nFF_NUM_LAST_IMAGE = 67", [7, 32, 57, 67], [0, 25, 50, 75]),
        ("FF_FILE_INTERVAL = 20\nFF_NUM_LAST_IMAGE = 20", [0, 20], [0, 20]),
        ("FF_FILE_INTERVAL = [10, 40,\n  20]", [0, 10, 50, 70], [0, 10, 50, 70]),
        ("FF_FILE_INTERVAL = [0, 10, 50, 70]", [0, 10, 50, 70], [0, 10, 50, 70]),
        ("FLATFIELD_CHANGING = NO\nFLATFIELD_FILE = refHST0003.edf", [3], [0]),
    ],
)
def test_flats_are_weighed_as_in_pyhst(keys, numbers, moments):
    write_frames(FLATS, "refHST{:04}.edf", numbers)
    write_frames(counts(moments, range(VIEWS)))
    assert_same(pyhst(FIELDS + keys), plain())


def test_flats_count_from_the_first_frame_and_have_names_of_their_own():
    write_frames(FLATS, "f{}.raw", [0, 60, 120])
    write_frames(FLATS, "f{:02}.raw", [0])
    write_frames(counts([0, 60, 120], range(0, 120, 2)), numbers=range(9, 129, 2))
    keys = "NUM_FIRST_IMAGE = 9\nNUM_LAST_IMAGE = 127\nFILE_INTERVAL = 2\nFF_FILE_INTERVAL = 60\nFF_POSTFIX = .raw\n"
    for naming in ("FF_NUMBER_LENGTH_VARIES = YES", "FF_LENGTH_OF_NUMERICAL_PART = 2"):
        assert_same(pyhst(f"{FIELDS}{keys}FF_PREFIX = f\n{naming}"), plain())
    assert_same(pyhst(f"{FIELDS}{keys}FF_PREFIX = f\n{naming}", "--projections 20:"), plain(T, "--projections 20:"))


@pytest.mark.parametrize("flats", ["all.h5\nFF_DS_NAME = flats", '["0.h5", "1.h5", "2.h5"]'])
def test_flats_and_darks_in_hdf5(flats):
    with h5py.File("all.h5", "w") as file:
        file.update(data=counts([0, 30, 60], range(VIEWS)), flats=FLATS, dark=DARK)
    for number in range(3):
        with h5py.File(f"{number}.h5", "w") as file:
            file["data"] = FLATS[number : number + 1]
    keys = "FILE_PREFIX = all.h5\nBACKGROUND_FILE = all.h5\nBACKGROUND_DS_NAME = dark\nFF_FILE_INTERVAL = 30\n"
    assert_same(pyhst(f"{FIELDS}{keys}FF_PREFIX = {flats}"), plain())


def test_a_dark_or_a_flat_alone():
    write_frames(T + DARK)
    assert_same(pyhst(FIELDS + "CORRECT_FLATFIELD = NO"), plain())
    write_frames(T * DARK)
    assert_same(pyhst("CORRECT_FLATFIELD = YES\nFLATFIELD_FILE = dark.edf\nBACKGROUND_FILE = N.A."), plain())


def test_a_horizontal_axis():
    write_frames(counts([0, 60], range(VIEWS)).swapaxes(1, 2))
    write_frames(FLATS.swapaxes(1, 2), "refHST{:04}.edf", [0, 60])
    write_frames([DARK.T], "dark.edf")
    keys = FIELDS + "FF_FILE_INTERVAL = 60\nROTATION_VERTICAL = NO\n"
    assert_same(pyhst(keys), plain())
    assert_same(pyhst(keys + "START_VOXEL_3 = 3\nEND_VOXEL_3 = 3"), plain()[2:3])


def test_angles_and_axis_corrections_from_files():
    angles, shifts = np.sort(RANDOM.uniform(0, 180, VIEWS + 2)), RANDOM.uniform(-1, 1, (VIEWS + 2, 2))
    for name, values in {"a": angles, "s": shifts, "A": angles[:-2] + 5, "S": shifts[:-2]}.items():
        np.savetxt(name + ("-long" if name.islower() else "") + ".txt", values)
    keys = "ANGLES_FILE = a-long.txt\nANGLE_OFFSET = 5\nAXIS_CORRECTION_FILE = s-long.txt\n"
    assert_same(pyhst(keys), plain(T, "--angles A.txt"))
    assert_same(pyhst(keys + "DO_AXIS_CORRECTION = YES"), plain(T, "--angles A.txt --shifts S.txt"))
    assert raymill("info scan.par").stderr.count("62 entries, but the scan has 60 projections") == 2
    np.savetxt("s-long.txt", shifts[:9])
    refused("recon scan.par", saying=["s-long.txt", "9 entries"])


def test_with_binning_the_file_counts_binned_pixels():
    np.savetxt("s.txt", RANDOM.uniform(-1, 1, VIEWS))
    keys = "DO_AXIS_CORRECTION = 1\nAXIS_CORRECTION_FILE = s.txt\nOPTIONS = {'axis_to_the_center': 'N'}\n"
    keys += "START_VOXEL_1 = 5\nEND_VOXEL_2 = 30\nSTART_VOXEL_3 = 2\n"
    truth = pyhst(keys)
    write_frames(T.repeat(2, axis=1).repeat(2, axis=2))
    assert_same(pyhst(keys + "BINNING = 2"), truth)


@pytest.mark.parametrize("options", ["{'axis_to_the_center': 'N'}", "None"])
def test_an_uncentred_slice_has_the_axis_at_its_own_column(options):
    keys = f"OPTIONS = {options}\nROTATION_AXIS_POSITION = 20.5\nSTART_VOXEL_1 = 3\nEND_VOXEL_1 = 40\nEND_VOXEL_2 = 30"
    assert_same(pyhst(keys), plain(T, "--center 20.5")[:, 3:33, 5:43], 1e-3)


@pytest.mark.parametrize(
    ("step", "avoid", "is_half"),
    [(6, "'N'", True), (6, "'Y'", False), (6, "1", False), (5.9, "0", False), (5.9, "'F'", True)],
)
def test_when_halves_are_joined(step, avoid, is_half):
    side = 74 if is_half else COLUMNS
    keys = (
        f"ANGLE_BETWEEN_PROJECTIONS = {step}\nOPTIONS = {{'avoidhalftomo': {avoid}}}\nROTATION_AXIS_POSITION = 10.5\n"
    )
    options = f"--angles 0:{step * VIEWS} --center 10.5 --half-acquisition {'on' if is_half else 'off'}"
    assert_same(pyhst(f"{keys}END_VOXEL_1 = {side}\nEND_VOXEL_2 = {side}\nPENTEZONE = 300"), plain(T, options), 1e-3)


@pytest.mark.parametrize("width", [3, 8])
def test_the_halves_count_equally_but_in_the_pentezone(width):
    beyond = np.arange(COLUMNS) - 12.5 - (np.arange(COLUMNS) - 12.5).clip(width - 12.5, 12.5 - width)
    t = (beyond / width).clip(-1, 1)
    weighed = -np.log(T) * (1 + 1.5 * t - 0.5 * t**3)
    truth = plain(weighed, "--values line-integrals --angles 0:360 --center 12.5 --half-acquisition off")
    volume = pyhst(f"ANGLE_BETWEEN_PROJECTIONS = 6\nROTATION_AXIS_POSITION = 12.5\nPENTEZONE = {width}")
    assert_same(volume[:, radii(COLUMNS) < 12], truth[:, radii(COLUMNS) < 12], 1e-3)


def test_options_override_the_file_even_with_their_defaults():
    keys = "ROTATION_AXIS_POSITION = ???\nFBFILTER = -1\nDO_SINO_FILTER = YES\nANGLES_FILE = /gone/angles.txt\n"
    options = f"--center {CENTER} --filter ramp --stripes none --angles 0:170 --mask=false --rows 2:4 --roi 3:9,0:20"
    assert_same(pyhst(keys, options), plain(T, options))
    assert_same(pyhst(FIELDS, "--flat-level 2 --dark-level 0"), plain(T / 2))


def test_outputs():
    os.mkdir("elsewhere")
    truth = pyhst("START_VOXEL_3 = 5")
    raymill("recon ../scan.par", cwd="elsewhere")
    assert np.array_equal(np.fromfile("scan.vol", "<f4"), truth.ravel())
    refused("recon scan.par", saying=["scan.vol", "--overwrite"])
    refused("recon scan.par --overwrite --report scan.vol.info", saying=["--report"])
    for name, first in [("a.edf", "a_0004.edf"), ("b.v2", "b.v2_0004.edf"), ("/gone/c", "c_0004.edf")]:
        write_par(f"START_VOXEL_3 = 5\nOUTPUT_FILE = {name}")
        raymill("recon scan.par")
        assert np.array_equal(fabio.open(first).data, truth[0])
    write_frames(T, "q_{:04}.edf")
    write_par("FILE_PREFIX = q_\nOUTPUT_FILE = q")
    refused("recon scan.par --overwrite", saying=["replace the input"])


def test_many_files_name_their_own_outputs():
    for name in "abc":
        Path(f"{name}.par").write_text(KEYS + ("OUTPUT_FILE = a.vol" if name == "c" else ""))
    refused("recon a.par b.par c.par", saying=["a.par", "c.par", "a.vol"])
    raymill("recon a.par b.par")
    assert Path("a.vol").read_bytes() == Path("b.vol").read_bytes()


def test_files_as_people_write_them():
    truth = pyhst()
    harmless = '''import numpy, os
open("ran", "w")
ar = Numeric.ones(640, 'f'); ar[2:18] = 0.0
SINO_FILTER_PARA = {"FILTER": ar }
Binning is off, isn't it (yes
"""
BINNING = 2
"""
ANGLE_OFFSET = 9; ANGLE_OFFSET = \\
   0
options = { "axis_to_the_center" : "Y",  # Why not?
            padding: E, }
CONICITY = 0.0
DO_SOMETHING_NEW = NO
'''
    Path("odd.Par").write_bytes(("\ufeff" + KEYS[KEYS.index("FILE") :] + harmless).replace("\n", "\r\n").encode())
    assert "warning" not in raymill("recon odd.Par -o odd.npy").stderr
    assert np.array_equal(np.load("odd.npy"), truth)
    assert not Path("ran").exists()
    write_par("ZEROOFMASK = 1")
    assert "ZEROOFMASK is unknown" in raymill("recon scan.par").stderr


@pytest.mark.parametrize(
    ("keys", "saying"),
    [
        *[
            (f"{key} = 1", [key, "switch it off"])
            for key in [
                "CONICITY",
                "DZPERPROJ",
                "ITERATIVE_CORRECTIONS",
                "OUTPUT_SINOGRAMS",
                "DO_RING_FILTER",
                "DO_NEW",
            ]
        ],
        ("DO_SINO_FILTER = YES", ["DO_SINO_FILTER", "--stripes"]),
        ("NEW_THING = YES", ["NEW_THING", "line 12"]),
        ('MULTI_PAGANIN_PARS = {}\nMULTI_PAGANIN_PARS["DILATE"] = 2', ["MULTI_PAGANIN_PARS"]),
        ("DO_PAGANIN = 1\nPAGANIN_Lmicron = 9\nPUS = 1\nPUC = 1\nUNSHARP_LoG = 1", ["UNSHARP_LOG"]),
        ("DO_PAGANIN = 1", ["PAGANIN_Lmicron"]),
        ("DO_PAGANIN = maybe", ["DO_PAGANIN", "YES or NO"]),
        ('DOUBLEFFCORRECTION = "mean.edf"', ["DOUBLEFFCORRECTION", "file"]),
        ("DOUBLEFFCORRECTION = filter.h5", ["DOUBLEFFCORRECTION", "file"]),
        ("DOUBLEFFCORRECTION = 1\nFW_LEVELS = 2", ["both"]),
        ("FW_LEVELS = 2\nFW_WNAME = 'sym8'", ["FW_WNAME", "sym8"]),
        ("FW_LEVELS = 2\nFW_SIGMA = -1", ["FW_SIGMA"]),
        ("IMAGE_PIXEL_SIZE_1 =", ["IMAGE_PIXEL_SIZE_1", "line 12", "no value"]),
        ("FBFILTER = 2", ["FBFILTER"]),
        ("ANGLE_BETWEEN_PROJECTIONS = 180.0/60", ["ANGLE_BETWEEN_PROJECTIONS", "line 12", "plain number"]),
        ("OPTIONS['padding'] = '0'", ["OPTIONS", "code"]),
        ("NUM_LAST_IMAGE: 30", ["NUM_LAST_IMAGE", "KEY = value"]),
        ("if 0:\n  BINNING = 2", ["line 12", "code"]),
        ("OPTIONS = {'padding': ['E']}", ["OPTIONS", "flat"]),
        ("OPTIONS = {'padding': 'E'", ["line 12", "bracket"]),
        ("ROTATION_AXIS_POSITION = 1,024", ["ROTATION_AXIS_POSITION", "decimal point"]),
        ("ROTATION_AXIS_POSITION = 99", ["ROTATION_AXIS_POSITION", "48 columns"]),
        ("NUM_IMAGE_1 = 64", ["NUM_IMAGE_1", "48 columns"]),
        ("END_VOXEL_3 = 7", ["END_VOXEL_3", "6 rows"]),
        ("NUM_LAST_IMAGE = 60", ["p0060.edf"]),
        ("FILE_PREFIX = /gone/q", ["/gone/q0000.edf"]),
        (FIELDS + "FF_FILE_INTERVAL = [10, 10]", ["FF_FILE_INTERVAL", "59"]),
        pytest.param("#" * 1_000_000, ["too long"], id="long"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(keys, saying):
    write_par(keys)
    refused("recon scan.par", saying=saying)
