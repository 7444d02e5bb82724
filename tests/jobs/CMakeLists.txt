raymill_tests(jobs SOURCES gap_weights_test.cpp inputs_test.cpp parallel_test.cpp threads_test.cpp USES raymill_jobs)
