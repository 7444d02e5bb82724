"""Corrects a scan a step at a time, which leaves room for steps of your own."""

import numpy as np
import raymill

raymill.simulate_parallel("scan.h5", columns=128, rows=8, views=200, overwrite=True)

transmission = raymill.normalize("scan.h5")
transmission = raymill.remove_zingers(transmission, 0.04, values="transmission")
transmission = raymill.remove_stripes(transmission, "wavelet", values="transmission")
integrals = raymill.minus_log(transmission)
volume = raymill.reconstruct(integrals, (0, 180), values="line-integrals", center=63.5)

at_once = raymill.reconstruct("scan.h5", zingers=0.04, stripes="wavelet", center=63.5)
print(f"difference {np.abs(volume - at_once).max():.4f}")
