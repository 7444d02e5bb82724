"""Keywords, messages, stubs and docstrings follow the option tables."""

import ast
import inspect
import os
import pickle
import re
import warnings
from pathlib import Path

import numpy as np
import pytest
import raymill
from libraries import relative_rms
from raymill import _core, _ct, _errors, _make_stub, _registration

PACKAGE = Path(raymill.__file__).parent


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("rows", 3, "3"),
        ("rows", (1, 3), "1:3"),
        ("rows", slice(2, None), "2:"),
        ("rows", range(3), "0:3"),
        ("roi", ((0, 9), (None, 5)), "0:9,:5"),
        ("roi", np.s_[:5, 0:9], "0:9,:5"),
        ("exclude", (3, 7), "3,7"),
        ("exclude", [3, (10, 20), np.int64(30)], "3,10:20,30"),
        ("direction", np.eye(3, dtype=int), "1,0,0,0,1,0,0,0,1"),
        ("center", np.float32(0.1), "0.10000000149011612"),
        ("half_acquisition", False, "off"),
        ("devices", ["cuda:0", "cpu"], "cuda:0,cpu"),
        ("type", np.dtype("u2"), "uint16"),
        ("raw", (256, 128, np.uint16), "256x128:uint16"),
        ("geometry", Path("a b,c.xml"), "a b,c.xml"),
    ],
)
def test_a_value_becomes_its_options_text(name, value, text):
    assert _ct.RECON.texts({name: value}) == ((name, text.encode()),)
    _ct.RECON.parse({name: value})


@pytest.mark.parametrize("region", [np.s_[10:40, 30:50], np.s_[:, 30:]])
def test_slices_are_the_region_that_they_index(counts, setup, volume, region):
    assert relative_rms(raymill.reconstruct(counts, **setup, roi=region)[2], volume[2][region]) < 2e-3


def test_the_keys_of_a_config_file_serve_as_keywords(scan_file, volume):
    config = {"output": "slices.npy", "center": 32.25, "angles": "0:180", "angle_unit": "degrees", "overwrite": True}
    raymill.reconstruct(scan_file, **config, dry_run=True)
    assert not Path("slices.npy").exists()
    raymill.reconstruct(scan_file, **config)
    assert relative_rms(np.load("slices.npy"), volume) < 1e-6


def test_a_shape_is_in_numpys_order():
    assert _registration.REGISTER.texts({"scan_shape": (2, 3)}) == (("scan_shape", b"3x2"),)


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"centre": 3}, TypeError, "unexpected keyword 'centre'; did you mean 'center'"),
        ({"angle-unit": "radians"}, TypeError, "did you mean 'angle_unit'"),
        ({"dry-run": True}, TypeError, "did you mean 'dry_run'"),
        ({"roi": ((0, 9), slice(5))}, ValueError, "two slices, as y, x, or two pairs"),
        ({"filter": "sharp"}, ValueError, "^filter: 'sharp' is not one of ramp"),
        ({"oversample": 99}, ValueError, "^oversample: 99 is not between 1 and 16"),
        ({"center": 900}, ValueError, "^center=900 lies outside the detector"),
        ({"center": float("nan")}, ValueError, "finite"),
        ({"center": True}, TypeError, "takes a number"),
        ({"rows": [0, 2]}, ValueError, "^rows: "),
        ({"rows": slice(0, 4, 2)}, ValueError, "^rows cannot be"),
        ({"rows": {}}, TypeError, "^rows cannot be a dict"),
        ({"geometry": np.ones((90, 12))}, TypeError, "^geometry takes a path"),
        ({"pixel_size": 0.5}, ValueError, "needs a unit"),
        ({"angles": np.arange(89.0)}, ValueError, "89 angles, but the scan has 90"),
        ({"flats": None, "darks": None}, ValueError, "give values='counts', transmission or line-integrals"),
        ({"flats": "absent.tif"}, FileNotFoundError, "absent.tif"),
        ({"preview": "look.png"}, ValueError, "need an output file; give output="),
        ({"progress": "yes"}, TypeError, "progress must be"),
    ],
)
def test_errors_are_pythons(counts, setup, keywords, error, words):
    with pytest.raises(error, match=words) as raised:
        raymill.reconstruct(counts, **{**setup, **keywords})
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy)) == (raised.type, str(raised.value))


def test_an_output_is_replaced_only_when_asked(scan_file):
    name = os.fsdecode(b"caf\xe9 --rows.npy")
    raymill.reconstruct(scan_file, output=name)
    with pytest.raises(FileExistsError, match=f"{name} exists; give overwrite=True to replace it"):
        raymill.reconstruct(scan_file, output=name)
    raymill.reconstruct(scan_file, output=name, overwrite=True, rows=1)
    assert np.load(name).shape == (1, 64, 64)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("give --pixel-size, such as 0.2mm", "give pixel_size=, such as 0.2mm"),
        ("give --wait-for-gpu to wait, or --devices cpu", "give wait_for_gpu=True to wait, or devices='cpu'"),
        ("give --overwrite without --resume", "give overwrite=True without resume=True"),
        ("--size 1,2,3 --spacing 0.5", "size='1,2,3' spacing=0.5"),
        ("give --flats or --flat-level.", "give flats= or flat_level=."),
        ("/data/a--rows/--center and --unknown", "/data/a--rows/--center and --unknown"),
    ],
)
def test_flags_become_keywords(message, expected):
    assert _errors.in_python_terms(message) == expected


def test_a_warning_points_at_the_callers_line_and_can_be_an_error(counts, setup):
    damaged = counts.astype("f4")
    damaged[3, 2, 1] = np.nan
    for _ in range(3):
        with pytest.warns(raymill.JobWarning, match="repaired 1 ") as caught:
            assert np.isfinite(raymill.reconstruct(damaged, **setup)).all()
        assert [warning.filename for warning in caught] == [__file__]
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            with pytest.raises(raymill.JobWarning):
                raymill.reconstruct(damaged, **setup)


def test_help_and_signatures_list_the_options():
    assert "pixel_size : LENGTH\n    With its unit" in raymill.reconstruct.__doc__
    assert "stripe_window" in inspect.signature(raymill.remove_stripes).parameters
    for name in raymill.__all__:
        assert getattr(raymill, name).__doc__, name
        assert not re.search(" --[a-z]", getattr(raymill, name).__doc__), name


def test_the_stub_of_keywords_is_up_to_date():
    stored = (PACKAGE / "_typed.pyi").read_text()
    assert ast.dump(ast.parse(_make_stub.stub())) == ast.dump(ast.parse(stored)), _make_stub.__doc__


def test_the_compiled_module_matches_its_stub():
    stub = ast.parse((PACKAGE / "_core.pyi").read_text())
    declared = {node.name for node in stub.body if isinstance(node, ast.ClassDef | ast.FunctionDef)}
    assert {name for name in dir(_core) if name[0] != "_"} - declared == {"version"}
