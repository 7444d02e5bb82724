"""Trains a model on pictures of rings and of noise, then finds a ring in a larger picture."""

from pathlib import Path

import numpy as np
import raymill

random = np.random.default_rng(0)
ring = 120 * (np.abs(np.hypot(*(np.indices((32, 32)) - 15.5)) - 10) < 2)
for kind, shape in (("rings", ring), ("noise", 0 * ring)):
    Path(kind).mkdir(exist_ok=True)
    for number in range(30):
        pixels = (shape + random.integers(0, 100, (32, 32))).astype(np.uint8)
        Path(kind, f"{number}.pgm").write_bytes(b"P5 32 32 255\n" + pixels.tobytes())
raymill.hog_train(positives="rings", negatives="noise", output="rings.xml", window=32, gamma=False, overwrite=True)

scene = random.integers(0, 100, (96, 128)).astype(np.uint8)
scene[40:72, 64:96] += ring.astype(np.uint8)

hog = raymill.Hog("rings.xml")
print(hog.describe(scene, (64, 40, 32, 32)).shape, hog.score(scene, [(64, 40, 32, 32), (0, 0, 32, 32)]).label)
boxes, scores = hog.detect(scene, levels=1, group_threshold=0)
print(f"the best box has x {boxes[0, 0]}")
