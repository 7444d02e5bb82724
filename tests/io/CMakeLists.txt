find_package(TIFF REQUIRED)

raymill_tests(io
  SOURCES angles_test.cpp fixtures.cpp hdf5_test.cpp scan_test.cpp staging_test.cpp writers_test.cpp
  USES raymill_io HDF5::HDF5 PNG::PNG TIFF::TIFF)
