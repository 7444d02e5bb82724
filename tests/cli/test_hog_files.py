"""The regions, outputs and errors of `raymill hog`."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from hog_tools import BOX, PLAIN, describe, numbers, results, save, texture, write_linear_model, write_table
from program import command, files_here, peak_megabytes, raymill, refused

WEIGHTS = np.random.default_rng(0).normal(size=36).round(3)
SMALL = f"{PLAIN} --window 16"
SCORE = f"{SMALL} --model w.model"
ROWS = [["b.png", 20, 3, 16, 16], ["a.png", 0, 10, 30, 20], ["b.png", 1, 2, 16, 16]]


@pytest.fixture(autouse=True)
def inputs(in_new_folder):
    save("in/a.png", texture(1, 48, 40))
    save("in/b.png", texture(2, 48, 40, 3))
    write_table("r.csv", ["image", *BOX], ROWS)
    write_linear_model("w.model", WEIGHTS)


def test_results_keep_the_order_of_the_table_and_scores_are_products():
    descriptors = describe("in --regions r.csv", SMALL)
    for row, descriptor in zip(ROWS, descriptors, strict=True):
        write_table("one.csv", BOX, [row[1:]])
        np.testing.assert_array_equal(describe(f"in/{row[0]} --regions one.csv", SMALL), [descriptor])
    rows = results("score", "in/a.png in/b.png --regions r.csv", SCORE)
    assert list(rows[0]) == ["image", *BOX, "score", "label"]
    assert [[row["image"], *(int(row[name]) for name in BOX)] for row in rows] == ROWS
    products = descriptors @ WEIGHTS
    np.testing.assert_allclose(numbers(rows, ["score", "label"]).T, [products, np.sign(products)], rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffImage;X;Y;Width (px);Height (px)\r\nb.png;20,0;3;16;16\r\n;;;;\r\na.png;0;10;30;20\r\nb.png;1;2;16;16",
        'sep=,\n"image","x","y","width","height",\n"b.png","20",3,16,16,\n"a.png",0,10,30,20,\n"b.png",1,2,16,16,\n',
        "Line 4, x, y, width, height\n\nh\tw\ty\tx\tfile name\n16\t16\t3\t20\tb\n20\t30\t10\t0\ta\n16\t16\t2\t1\tb\n",
        "# image x y width height\nb.png  2.0e+01 3 16 16\n# a.png 5 5 16 16\na.png 0 10 30 20\nb.png 1 2 16 16\n",
        ',image,x,y,w,h,note\n0,in\\b.png,20,3,16,16,"two\nlines"\n1,./in/a.png,0,10,30,20,5" wide\n2,b.png,1,2,16,16',
        " ,File,X,Y,BX,BY,Width,Height\n1,b,28,11,20,3,16,16\n2,a,15,20,0,10,30,20\n3,b,9,10,1,2,16,16\n",
        "image,x,y,width,height\rC:\\in\\b.png,20,3,16,16\rimage,x,y,width,height\ra.png,0,10,30,20\rb.png,1,2,16,16",
    ],
)
def test_tables_are_read_as_people_save_them(text):
    Path("saved.csv").write_bytes(text.encode())
    np.testing.assert_array_equal(describe("in --regions saved.csv", SMALL), describe("in --regions r.csv", SMALL))


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("image,x,y,width,height\na.png,0,0,16,16\n\nb.png,40,0,16,16", ["line 4", "b.png", "48"]),
        ("image,x,y,width,height\na.png,-1,0,16,16", ["line 2", "a.png"]),
        ("image,x,y,width,height\na.png,0,0,0,16", ["line 2", "a.png"]),
        ("image,x,y,width,height\na.png,0.5,0,16,16", ["line 2", "0.5", "whole"]),
        ("image,x,y,width,height\na.png,0,0,16,1e12", ["line 2", "1e12"]),
        ("image;x;y;width;height\na.png;1.000;0;16;16", ["line 2", "1.000", "thousands"]),
        ("# image x y width and height\na.png 0 0 16 16 32", ["no column named"]),
        ("x,y,width,height,image\n0,0,16,16,a.png\n#REF!,0,16,16,a.png", ["line 3", "#REF!"]),
        ("image,x,y,width,height\na.png,,0,16,16", ["line 2", "x is missing"]),
        ("image,x,y,width,height\na.png,0,0,16", ["line 2", "height is missing"]),
        ("image,x,y,width,height\na.png,0,5,0,16,16", ["line 2", "6 cells"]),
        ("image,x,y,width,height\nc.png,0,0,16,16", ["line 2", "c.png"]),
        ("image,x,y,width,height\nelsewhere/a.png,0,0,16,16", ["line 2", "elsewhere/a.png"]),
        ("image,x,y,width,height,x\na.png,0,0,16,16,0", ["two columns named x"]),
        ("image,x,y,width\na.png,0,0,16", ["height"]),
        ("a.png,0,0,16,16", ["column named x"]),
        ("image,x,y,width,height\n", ["no region"]),
        ("x,y,width,height\n0,0,16,16", ["2 images", "--same-regions"]),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(text, facts):
    Path("bad.csv").write_text(text)
    refused("hog score in --regions bad.csv", SCORE, "-o out.csv", saying=["bad.csv", *facts])


def test_a_table_may_name_the_files_itself_or_hold_for_every_image():
    write_table("in/own.csv", ["image", *BOX], [["a.png", 1, 2, 16, 16], ["b.png", 1, 2, 16, 16]])
    write_table("same.csv", BOX, [[1, 2, 16, 16]])
    expected = describe("in --regions same.csv --same-regions", SMALL)
    np.testing.assert_array_equal(describe("--regions in/own.csv", SMALL), expected)


def test_a_name_that_two_images_have_is_refused_and_an_unused_image_is_mentioned():
    save("other/b.png", texture(3, 48, 40))
    refused("hog describe in other --regions r.csv", SMALL, "-o d.npy", saying=["line 2", "in/b.png", "other/b.png"])
    save("in/c.png", texture(3, 48, 40))
    assert "in/c.png" in raymill("hog describe in --regions r.csv --quiet", SMALL, "-o d.npy").stderr


def test_file_names_stay_text_and_scores_serve_as_regions():
    names = ["=1+1.png", "@a.png", "007", 'a, "b"; c.png', "#1 at 45°.png", "two\nlines.png"]
    files = [save(name, texture(seed, 16, 16), format="PNG") for seed, name in enumerate(names)]
    rows = results("score", *files, SCORE)
    assert [row["image"] for row in rows] == [f"./{name}" for name in names[:3]] + names[3:]
    assert results("score", "--regions", Path("out.csv").rename("scores.csv"), SCORE) == rows


def test_a_whole_image_of_another_size_is_resized_with_a_warning():
    warning = raymill("hog describe in/a.png --quiet", PLAIN, "-o out.npy").stderr
    for fact in ("in/a.png", "48x40", "64x128"):
        assert fact in warning


def test_many_images_stream_within_little_memory():
    for seed in range(4):
        save(f"{seed}.png", np.tile(texture(seed, 100, 100), (20, 20)), compress_level=0)
    Path("many").mkdir()
    for at in range(100):
        os.link(f"{at % 4}.png", f"many/{at:03}.png")
    write_table("same.csv", BOX, [[7, 9, 16, 16]])
    options = f"--regions same.csv --same-regions {SMALL} --devices cpu"
    expected = describe("?.png", options)
    peak = peak_megabytes("hog describe many --memory 20M -o many.npy", options)
    np.testing.assert_array_equal(np.load("many.npy"), np.tile(expected, (25, 1)))
    assert peak < 100  # The pixels are 400 MB.


def test_config_report_and_the_stored_set_up():
    Path("job.toml").write_text('input = "in"\nregions = "r.csv"\npreset = "opencv-cuda"\nwindow = 16\nbins = 5\n')
    result = raymill("hog describe --config job.toml --bins 6 --colour grey-14bit -o d.npy --report r.json --quiet")
    assert result.stdout == result.stderr == ""
    report = json.loads(Path("r.json").read_text())
    assert [report[name] for name in ("images", "regions", "resized_regions", "length")] == [2, 3, 1, 24]
    assert report["setup"].items() >= {"window": "16x16", "bins": 6, "gamma": "on", "colour": "grey-14bit"}.items()
    assert json.loads(Path("d.npy.json").read_text())["options"] == report["setup"]
    assert np.load("d.npy").shape == (3, 24)


def test_detections_of_several_images_keep_their_order():
    search = f"{SCORE} --threshold -100 --group-threshold 0 --scale 1.5"
    each = [row for name in ("b", "a") for row in results("detect", f"in/{name}.png", search)]
    assert results("detect", "in/b.png in/a.png --picture marked", search) == each != []
    assert sorted(os.listdir("marked")) == ["a.png", "b.png"]


@pytest.mark.parametrize(
    ("arguments", "facts"),
    [
        (f"describe {SMALL} -o d.npy", ["no image"]),
        (f"describe in {SMALL}", ["-o"]),
        (f"describe in {SMALL} -o d.csv", ["d.csv", ".npy"]),
        (f"describe in absent.png {SMALL} -o d.npy", ["absent.png"]),
        (f"describe . {SMALL} -o d.npy", ["holds no"]),
        (f"describe in {PLAIN} --window 64,128 -o d.npy", ["--window", "64x128"]),
        (f"describe in {PLAIN} --window 60x128 -o d.npy", ["60"]),
        (f"describe in {SMALL} --color grey -o d.npy", ["'colour'"]),
        (f"describe in {SMALL} --devices abacus -o d.npy", ["abacus"]),
        (f"score in {SMALL} -o s.csv", ["--model"]),
        (f"score in {SMALL} --model absent.xml -o s.csv", ["absent.xml"]),
        (f"score in {SCORE} -o r.csv", ["r.csv", "--overwrite"]),
        (f"score in {SCORE} --regions r.csv -o r.csv --overwrite", ["r.csv", "input"]),
        (f"score in/a.png in/b.png {SCORE} -o s.csv --report in/b.png --overwrite", ["in/b.png"]),
        (f"detect in {SCORE} -o s.csv --picture p.png", ["2 images", "folder"]),
        (f"detect in {SCORE} -o s.csv --picture in --overwrite", ["a.png", "input"]),
        (f"detect in/a.png {SCORE} -o s.csv --picture p.jpg", [".png"]),
        (f"detect in absent.png {SCORE} -o s.csv --picture marked", ["absent.png"]),
        (f"train in {SMALL} -o m.xml", ["--positives"]),
        (f"train in --regions r.csv {SMALL} -o m.xml", ["r.csv", "label"]),
        (f"train --positives in {SMALL} -o m.xml", ["two kinds"]),
        (f"train --positives in/a.png --negatives in/b.png {SMALL} -o m.txt", ["m.txt", ".xml"]),
        (f"train --positives in/a.png --negatives in/b.png {PLAIN} --window 512 --memory 4M -o m.xml", ["--memory"]),
    ],
)
def test_bad_usage_is_refused_and_changes_nothing(arguments, facts):
    refused("hog", arguments, saying=facts)


def test_an_image_smaller_than_the_window_is_refused_with_both_sizes():
    save("tiny.png", texture(0, 12, 30))
    refused("hog detect tiny.png", SCORE, "-o s.csv", saying=["tiny.png", "12", "30", "16"])


def test_ctrl_c_keeps_the_old_output():
    save("large.png", np.tile(texture(0, 100, 100), (15, 15)))
    Path("s.csv").write_text("old")
    before = files_here()
    job = command("hog detect", "large.png " * 2000, SCORE, "--threshold 100 -o s.csv --overwrite")
    with subprocess.Popen(job, stderr=subprocess.PIPE, text=True) as process:
        assert "2000 images" in process.stderr.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert "cancelled" in process.communicate(timeout=20)[1]
    assert process.returncode == 1
    assert files_here() == before
