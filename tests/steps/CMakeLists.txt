# Optimised, because it loops over whole sinograms.
add_library(raymill_step_oracles STATIC oracles.cpp stack.cpp)
target_include_directories(raymill_step_oracles PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(raymill_step_oracles PRIVATE -O2)
target_link_libraries(raymill_step_oracles PUBLIC raymill_correct GTest::gtest)

raymill_tests(steps
  SOURCES paganin_test.cpp preprocessor_test.cpp real_stripes_test.cpp stripes_test.cpp
  USES raymill_step_oracles raymill_io)
