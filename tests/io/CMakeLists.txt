raymill_tests(io
  SOURCES codecs_test.cpp formats_test.cpp
          angles_test.cpp fixtures.cpp hdf5_test.cpp samples_test.cpp scan_test.cpp series_test.cpp staging_test.cpp writers_test.cpp
  USES raymill_io HDF5::HDF5 PNG::PNG TIFF::TIFF ZLIB::ZLIB PkgConfig::codecs)
