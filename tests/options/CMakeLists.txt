raymill_tests(options SOURCES options_test.cpp simulate_test.cpp USES raymill_options raymill_simulate)
