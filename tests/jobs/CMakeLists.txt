raymill_tests(jobs SOURCES correct_test.cpp gap_weights_test.cpp inputs_test.cpp parallel_test.cpp repeat_test.cpp
  rtk_median_test.cpp threads_test.cpp USES raymill_rtk)
