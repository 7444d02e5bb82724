"""SIRT from 30 views. The loop runs unchanged on CuPy or PyTorch arrays, which then stay on the GPU."""

import numpy as np
import raymill

y, x = np.indices((64, 64)) - 31.5
truth = np.exp(-((x - 8) ** 2 + y**2) / 60) + 0.5 * np.exp(-((x + 12) ** 2 + (y - 5) ** 2) / 30)

projector = raymill.Projector((30, 64), angles=(0, 180))
sinogram = projector.forward(truth)

ray_lengths = projector.forward(np.ones_like(truth)).clip(1)
coverage = projector.back(np.ones_like(sinogram)).clip(1)
image = np.zeros_like(truth)
for _ in range(100):
    image += projector.back((sinogram - projector.forward(image)) / ray_lengths) / coverage
    image = image.clip(0)

print(f"error {np.linalg.norm(image - truth) / np.linalg.norm(truth):.3f}")
