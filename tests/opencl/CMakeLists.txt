raymill_tests(opencl SOURCES runtime_test.cpp USES raymill_narrow)
