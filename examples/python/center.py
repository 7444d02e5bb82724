"""Finds the rotation axis, and makes slices to check it by eye."""

import raymill

raymill.simulate_parallel("scan.h5", columns=128, rows=8, views=200, center=66.3, overwrite=True)

center = raymill.find_center("scan.h5")
sweep = raymill.find_center("scan.h5", sweep=(center - 2, center + 2, 0.5), output="sweep", overwrite=True)
print(f"see {sweep.contact_sheet} for center {center:.1f}")
