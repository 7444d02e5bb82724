"""The projector pair: exact line integrals, the adjoint identity, and solvers built on them."""

import pickle

import numpy as np
import pytest
import raymill
from libraries import TorchCpu, relative_rms

CONE = {"source_distance": 300, "detector_distance": 600, "pixel_size": "2mm"}
GEOMETRIES = {
    "one slice": ((37, 131), (0, 180), {"center": 61.3}),
    "parallel": ((37, 5, 67), np.linspace(3, 200, 37) ** 1.02, {"center": 35.2}),
    "sinograms": ((5, 37, 67), (0, 180), {"order": "sinograms"}),
    "cone": ((23, 21, 45), (0, 360), {**CONE, "roll": 1.5, "size": (30, 17, 33)}),
}


def dot(a, b):
    return np.vdot(a.astype(float), b.astype(float))


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_back_is_the_transpose_of_forward(library, geometry):
    shape, angles, keywords = GEOMETRIES[geometry]
    projector = raymill.Projector(shape, angles, precision="high", **keywords)
    noise = np.random.default_rng(0).standard_normal(projector.volume_shape, "f4")
    views = library.numpy(projector.forward(library.late(noise)))
    back = library.numpy(projector.back(library.late(views)))
    assert views.shape == projector.projection_shape == shape
    assert dot(noise, back) / dot(views, views) == pytest.approx(1, abs=1e-5)


def blob(shape, x=6, y=-4, width=5):
    rows, columns = np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * width**2))


def test_forward_gives_a_gaussians_line_integrals_and_reconstruct_undoes_it(library):
    projector = raymill.Projector((90, 64), (0, 180), center=31)
    views = projector.forward(library.array(blob((64, 64))))
    theta = np.radians(np.arange(0, 180, 2))[:, None]
    offsets = np.arange(64) - (31 + 6 * np.cos(theta) + 4 * np.sin(theta))
    assert relative_rms(library.numpy(views), 5 * np.sqrt(2 * np.pi) * np.exp(-(offsets**2) / 50)) < 0.005
    image = raymill.reconstruct(views, (0, 180), center=31, values="line-integrals", mask=True)
    assert relative_rms(library.numpy(image), blob((64, 64))) < 0.02


def test_out_and_strided_arrays(library):
    projector = raymill.Projector((20, 3, 32), (0, 180))
    room = np.random.default_rng(1).integers(0, 9, (3, 32, 64)).astype("i2")
    expected = projector.forward(np.ascontiguousarray(room[..., ::2], "f4"))
    out = library.late(np.ones((20, 3, 32), "f4"))
    assert projector.forward(library.array(room)[..., ::2], out=out) is out
    assert relative_rms(library.numpy(out), expected) < 1e-6


def test_a_pickled_projector_is_the_same_map():
    angles = np.linspace(0, 170, 20)
    projector = raymill.Projector((20, 32), angles, center=14)
    angles += 10
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(projector)).forward(np.eye(32)), projector.forward(np.eye(32))
    )


def test_wrong_shapes_and_keywords_are_refused():
    with pytest.raises(ValueError, match=r"volume has the shape \(32, 31\), and the projector is for \(32, 32\)"):
        raymill.Projector((20, 32), (0, 180)).forward(np.zeros((32, 31)))
    with pytest.raises(TypeError, match="filter"):
        raymill.Projector((20, 32), (0, 180), filter="hann")
    with pytest.raises(ValueError, match="angles"):
        raymill.Projector((20, 32))


def test_pytorch_differentiates_it(library):
    if not isinstance(library, TorchCpu):
        pytest.skip("only PyTorch has gradients")
    projector = raymill.Projector((20, 32), (0, 180))
    image = library.array(blob((32, 32))).requires_grad_()
    (projector.forward(image) ** 2 / 2).sum().backward()
    assert relative_rms(library.numpy(image.grad), projector.back(projector.forward(blob((32, 32))))) < 1e-6
