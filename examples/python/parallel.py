"""Reconstructs a parallel-beam scan from its file, and two slices of it from h5py's data sets."""

import h5py
import numpy as np
import raymill

raymill.simulate_parallel("scan.h5", columns=128, rows=8, views=200, center=66.3, overwrite=True)
print(raymill.info("scan.h5").shape)

volume = raymill.reconstruct("scan.h5", filter="hann", progress=True)

with h5py.File("scan.h5") as file:
    counts, flats, darks, degrees = (file["exchange"][name] for name in ("data", "data_white", "data_dark", "theta"))
    slices = raymill.reconstruct(counts, degrees, flats=flats, darks=darks, filter="hann", rows=(3, 5))

print(f"difference {np.abs(slices - volume[3:5]).max():.4f}")
