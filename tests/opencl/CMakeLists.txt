raymill_tests(opencl SOURCES choice_test.cpp device_files_test.cpp disk_cache_test.cpp kernels_test.cpp runtime_test.cpp
  USES raymill_cone raymill_correct raymill_engine raymill_narrow raymill_parallel)
