"""A chiral phantom, projected here by each convention's own rules, comes back where it was put.

Volumes are (slice, row, column), which is RTK's (y, z, x).
"""

from pathlib import Path

import numpy as np
import pytest
import scans
from program import raymill, refused

SOURCE, DETECTOR, PITCH, VIEWS, ROWS, COLUMNS, WHITE = 60.0, 150.0, 1.0, 90, 64, 80, 60000
STEPS = np.arange(VIEWS) * 4.0
GRID = "--size 41,41,41 --spacing 0.5 -o out.npy"
DISTANCES = f"--source-distance {SOURCE} --detector-distance {DETECTOR}mm --pixel-size {PITCH}mm"
X, Y, Z = np.eye(3)

# Gaussian blobs of four strengths on the corners of a tetrahedron, which no rotation takes to its mirror image.
BLOBS = {0.4: (6, 0, 0), 0.3: (0, 4, 1), 0.2: (-1, -1, 6), 0.1: (-4, -4, -4)}
SIGMA = 0.9


def turn(axis, degrees):
    """The right-handed rotation."""
    cross, angle = np.cross(np.eye(3), axis), np.radians(degrees)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def project(views):
    """Line integrals. Each view is the source, the detector's centre, and the steps of a column and a row."""
    rows, columns = (
        np.indices((ROWS, COLUMNS))[axis, ..., None] - (n - 1) / 2 for axis, n in enumerate((ROWS, COLUMNS))
    )
    frames = []
    for source, centre, across, down in views:
        rays = centre + columns * across + rows * down - source
        rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
        misses = {peak: np.sum(np.cross(rays, place - source) ** 2, -1) for peak, place in BLOBS.items()}
        frames.append(sum(peak * np.exp(-miss / (2 * SIGMA**2)) for peak, miss in misses.items()))
    return (np.array(frames) * SIGMA * np.sqrt(2 * np.pi)).astype("f4")


def counts(views):
    return np.round(WHITE * np.exp(-project(views))).astype("u2")


def error_of(*job, slice_step=1):
    raymill("recon", *job, GRID, "--overwrite")
    y, z, x = np.indices((41, 41, 41)) / 2 - 10
    squares = {peak: (x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2 for peak, (a, b, c) in BLOBS.items()}
    truth = sum(peak * np.exp(-square / (2 * SIGMA**2)) for peak, square in squares.items())
    near = np.minimum.reduce(list(squares.values())) < (2.5 * SIGMA) ** 2
    return np.linalg.norm((np.load("out.npy")[::slice_step] - truth)[near]) / np.linalg.norm(truth[near])


def is_right(*job):
    """Interpolation blurs the blobs by about 3%. Half a pixel's error in the rows makes that 15%."""
    return error_of(*job) < 0.05


def circle(angles, column=0, row=0, detector_turn=None):
    """On RTK's axes. The central ray meets the detector `column` and `row` pixels past its middle."""
    across, down = PITCH * (np.eye(3) if detector_turn is None else detector_turn).T[:2]
    first = np.array([SOURCE * Z, (SOURCE - DETECTOR) * Z - column * across - row * down, across, down])
    return np.array([first @ turn(Y, angle).T for angle in angles])


def test_plain_distances():
    np.save("s.npy", project(circle(STEPS)))
    assert is_right("s.npy", DISTANCES)
    assert "assumed" in raymill("info s.npy", DISTANCES).stderr
    np.save("s.npy", project(circle(-STEPS - 10, -2, 3, turn(X, 8) @ turn(Z, 3))))
    assert is_right(
        "s.npy", DISTANCES, "--angles 10:370 --rotation cw --center 37.5 --center-row 34.5 --roll 3 --tilt 8"
    )


@pytest.mark.parametrize("name", ["g.npy", "g.txt", "g.csv"])
def test_astra_vectors(name):
    sin, cos, zero = np.sin(np.radians(STEPS)), np.cos(np.radians(STEPS)), 0 * STEPS
    to_source, across, up = (
        np.stack(parts, -1) for parts in ([sin, -cos, zero], [cos, sin, zero], [zero, zero, zero + 1])
    )
    views = np.stack([SOURCE * to_source, (SOURCE - DETECTOR) * to_source + 2 * up, PITCH * across, PITCH * up], 1)
    np.save("s.npy", project(views[..., [0, 2, 1]] * [1, 1, -1]))
    np.save("g.npy", views.reshape(-1, 12))
    np.savetxt("g.txt", views.reshape(-1, 12), header="cone_vec")
    Path("g.csv").write_text("\ufeffsrcX;srcY\r\n" + Path("g.txt").read_text().replace(" ", ";").replace(".", ","))
    assert is_right("s.npy --geometry", name)
    refused("info s.npy --pixel-size 1mm --geometry", name, saying=["--pixel-size", "cone_vec"])


def test_astra_vectors_that_cannot_be_read():
    np.save("s.npy", np.zeros((1, 2, 2), "f4"))
    Path("g.csv").write_text("0,-60,0,0,90,0,1,0,0,0,nan,1")
    refused("info s.npy --geometry g.csv", saying=["line 1", "12 numbers"])
    Path("g.csv").write_text("dx,dy,dz,sx,sy,sz,ux,uy,uz,vx,vy,vz\n0,90,0,0,-60,0,1,0,0,0,0,1")
    refused("info s.npy --geometry g.csv", saying=["line 1", "in that order"])


def rtk_xml(version=3, extra=""):
    """The distances are given once, in the first view, and must hold for the rest."""
    views = []
    for angle in STEPS:
        a, b, n = turn(Y, -angle)
        matrix = np.r_[-DETECTOR * a, 0, -DETECTOR * b, 0, n, -SOURCE]
        views.append(f"<gantryangle>{angle}</gantryangle><Matrix>{' '.join(map(str, matrix))}</Matrix>")
    views[0] += f"<SourceToIsocenterDistance>{SOURCE}</SourceToIsocenterDistance><Unknown>x</Unknown>{extra}"
    views[0] += f"<SourceToDetectorDistance> {DETECTOR} </SourceToDetectorDistance>"
    body = "".join(f"<Projection>{view}</Projection>\n" for view in views)
    Path("g.xml").write_text(f'<RTKThreeDCircularGeometry version="{version}">{body}</RTKThreeDCircularGeometry>')


def test_rtk_xml_with_the_images_own_grid():
    rtk_xml()
    frames = project(circle(STEPS, 2, -1))
    scans.metaimage(
        "s.mha", frames[:, ::-1], Offset="-41.5 32.5 0", TransformMatrix="1 0 0 0 -1 0 0 0 1", ElementSpacing="1 1 7"
    )
    assert error_of("s.mha --geometry g.xml", slice_step=-1) < 0.05  # Slices follow the rows.
    scans.metaimage("s.mha", frames.swapaxes(0, 1), Offset="-83 0 -61", ElementSpacing="2 1 2")
    assert is_right("s.mha --geometry g.xml --order sinograms --pixel-size 1mm")
    np.save("s.npy", frames[:, :, ::-1])
    assert is_right(
        "s.npy --geometry g.xml --image-origin 37.5,-30.5 --image-spacing 1,1 --image-direction=-1,0,0,0,1,0,0,0,1"
    )


def test_rtk_xml_centres_tiff():
    rtk_xml(version=2)
    scans.tiff_folder("t/{}.tif", counts(circle(STEPS)))
    refused("recon t --geometry g.xml", GRID, saying=["--pixel-size"])
    assert is_right(f"t --geometry g.xml --pixel-size 1mm --flat-level {WHITE}")


def test_unusable_geometry():
    np.save("s.npy", np.zeros((VIEWS, 2, 2), "f4"))
    job = "info s.npy --pixel-size 1mm --geometry g.xml"
    rtk_xml(version=1)
    refused(job, saying=['version "1"'])
    rtk_xml(extra="<RadiusCylindricalDetector>900</RadiusCylindricalDetector>")
    refused(job, saying=["cylindrical"])
    rtk_xml(extra="<ProjectionOffsetX>1</ProjectionOffsetX>")
    refused(job, saying=["Matrix of projection 0"])
    rtk_xml()
    refused(job, "--roll 1", saying=["--roll", "--geometry"])
    Path("g.xml").write_text(Path("g.xml").read_text()[:-100])
    refused(job, saying=["g.xml", "well-formed"])
    refused("info s.npy --source-distance 60", saying=["--detector-distance"])
    refused("info s.npy --source-distance 60 --detector-distance 40", saying=["60 mm", "40 mm"])
    refused("info s.npy --tilt 1", saying=["--tilt", "cone beam"])


def cil_nikon(offset_x=0, roll=0, tilt=0, panel_x=0, panel_y=0):
    """CIL's frame has the beam along y and z up; its Nikon reader puts pixel 0 at the top right."""
    axis = turn(X, -tilt) @ turn(Y, roll)
    rig = np.array([-SOURCE * Y, [-panel_x, DETECTOR - SOURCE, panel_y], -PITCH * X, -PITCH * Z])
    rig[:2] += offset_x * X
    # Its angles are 180 minus Nikon's, and the rig turns against them. Both maps below are rotations.
    views = np.array([rig @ axis @ turn(Z, angle - 180).T for angle in 20 + STEPS]) @ turn(Z, 180).T
    return -views[..., [0, 2, 1]]


def tigre(angles, offset_v=0, offset_u=0):
    """TIGRE's source starts on x, with columns along y and rows along z. The map to RTK's axes is a rotation."""
    rig = np.array([SOURCE * X, [SOURCE - DETECTOR, offset_u, offset_v], PITCH * Y, PITCH * Z])
    return np.array([rig @ turn(Z, angle).T for angle in angles])[..., [1, 2, 0]]


def nikon(views, heading="XTekCT", **keys):
    scans.tiff_folder("t/a b_{:04}.tif", counts([*views, views[0]]), first=1)
    keys |= {
        "Name": "a b",
        "InputSeparator": "_",
        "SrcToObject": SOURCE,
        "SrcToDetector": DETECTOR,
        "WhiteLevel": WHITE,
    }
    keys |= {
        "DetectorPixelsX": COLUMNS,
        "DetectorPixelsY": ROWS,
        "DetectorPixelSizeX": PITCH,
        "DetectorPixelSizeY": PITCH,
    }
    scans.ini("t/a b.xtekct", {heading: keys | {"Projections": VIEWS, "InitialAngle": 20, "AngularStep": 4}})


def skyscan(views, direction="CC", trajectory="ROUND"):
    scans.tiff_folder("t/a~01{:08}.tif", counts(views))
    scans.tiff_folder("t/a~02{:08}.tif", counts(views[:3]))
    keys = {"Filename Prefix": "a~01", "Number Of Files": VIEWS, "Number of Rows": ROWS, "Number Of Columns": COLUMNS}
    keys |= {
        "Object to Source (mm)": SOURCE,
        "Camera to Source (mm)": DETECTOR,
        "Optical Axis (line)": "  35 ; checked",
    }
    keys |= {"Image Pixel Size (um)": "400,0", "Rotation Step (deg)": "4,000", "Rotation Direction": direction}
    scans.ini("t/a~01.log", {"Acquisition": keys | {"Reference Intensity": WHITE, "Scanning Trajectory": trajectory}})


def waygate(views, helix=0):
    scans.tiff_folder("t/a1{:05}.tif", counts([*views, views[0]]), first=1)
    geometry = {"FOD": SOURCE, "FDD": DETECTOR, "VoxelSizeX": 0.4, "cx": 40.5, "cy": 29.5, "CalibValue": 1.5}
    sections = {
        "Geometry": geometry,
        "CT": {"NumberImages": VIEWS, "RotationSector": 360},
        "Helixscan": {"Active": helix},
    }
    sections |= {"CalibValue": {"NumberImages": 18}, "Image": {"DimX": COLUMNS, "DimY": ROWS, "FreeRay": WHITE}}
    scans.ini("t/a1.pca", sections)


def test_nikon_as_cil_reads_it():
    nikon(
        cil_nikon(1.5, 3, 2, 2, -3),
        ObjectOffsetX=1.5,
        ObjectRoll=3,
        ObjectTilt=2,
        DetectorOffsetX=2,
        DetectorOffsetY=-3,
    )
    assert is_right("t")
    assert error_of("t --rotation ccw") > 0.5
    nikon(cil_nikon(0.4, -np.degrees(np.arctan2(4, ROWS * PITCH))), CentreOfRotationTop=3, CentreOfRotationBottom=-1)
    assert is_right(Path("t/a b.xtekct"))


def test_nikon_as_tigre_reads_it():
    nikon(tigre(-20 - STEPS))
    assert is_right("t")


def test_skyscan_as_tigre_reads_it():
    skyscan(tigre(STEPS, offset_v=35 - ROWS / 2))
    assert is_right("t")
    skyscan(tigre(-STEPS, offset_v=35 - ROWS / 2), "CW")
    assert is_right("t/a~01.log")


def test_waygate_turns_against_nikon():
    waygate(tigre(STEPS, offset_v=2, offset_u=-2.5))
    assert is_right("t")


def test_options_override_a_scanner():
    nikon(circle(STEPS, 2, 1), DetectorOffsetY=9, ObjectRoll=5)
    path = Path("t/a b.xtekct")
    path.write_text(path.read_text().replace("=60", "=70").replace("=1.0", "=3").replace("=150", "=90"))
    assert is_right(
        "t", DISTANCES, f"--angles 0:360 --rotation ccw --center 41.5 --center-row 32.5 --roll 0 --flat-level {WHITE}"
    )


def test_other_trajectories_are_refused():
    views = circle(STEPS[:2])
    nikon(views, heading="XTekHelixCT")
    refused("info t", saying=["helical"])
    nikon(views, ObjectTilt=30)
    refused("info t", saying=["laminography", "ObjectTilt"])
    nikon(views)
    refused("info t", saying=["90 projections", "there are 3"])
    skyscan(views, trajectory="SPIRAL")
    refused("info t/a~01.log", saying=["helical", "SPIRAL"])
    waygate(views, helix=1)
    refused("info t/a1.pca", saying=["helical"])
    refused("info t", saying=["name one of them"])
