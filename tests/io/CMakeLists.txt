raymill_tests(io
  SOURCES codecs_test.cpp formats_test.cpp
          angles_test.cpp fixtures.cpp hdf5_test.cpp tiled_scan_test.cpp samples_test.cpp scan_test.cpp series_test.cpp staging_test.cpp writers_test.cpp
  USES raymill_io HDF5::HDF5 PNG::PNG TIFF::TIFF ZLIB::ZLIB PkgConfig::codecs)

find_library(LIBSVM_LIBRARY svm REQUIRED)
raymill_tests(svm
  SOURCES svm_files_test.cpp svm_peers_test.cpp svm_support.cpp svm_training_test.cpp
  USES raymill_io ZLIB::ZLIB ${LIBLINEAR_LIBRARY} ${LIBSVM_LIBRARY})
target_include_directories(svm_tests SYSTEM PRIVATE ${LIBLINEAR_INCLUDE_DIR})
set_source_files_properties(svm_peers_test.cpp PROPERTIES
  COMPILE_DEFINITIONS SVM_OPENCV_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/svm_opencv.py")
