"""Reconstructs a cone-beam scan with RTK's geometry, onto a grid of our choice."""

import numpy as np
import raymill

raymill.simulate_cone("head.mha", columns=96, rows=96, pixel_size="5mm", densities="rtk", scale=100, overwrite=True)

volume, report = raymill.reconstruct("head.mha", geometry="head.xml", size=64, spacing="3mm", return_report=True)
print(report)
print(f"brain {np.median(volume[28:36, 28:36, 28:36]):.2f}")
