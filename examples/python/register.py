"""Measures the drift of a series of frames, and averages them without it."""

import numpy as np
import raymill

simulated = raymill.simulate_frames("frames.npy", frames=20, rows=128, columns=128, overwrite=True)
frames = np.load("frames.npy", mmap_mode="r")

result = raymill.register(frames, base=0, mean=True)
np.save("mean.npy", result.mean)

truth = np.genfromtxt(simulated.truth, delimiter=",", names=True)
print(f"error {np.abs(result.shifts[:, 1] - truth['dx']).max():.3f}")
