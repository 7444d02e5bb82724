# Optimised, because they loop over whole slices.
add_library(raymill_oracle STATIC ../support/oracle.cpp)
add_library(raymill_test_slabs STATIC slabs.cpp)
foreach(library raymill_oracle raymill_test_slabs)
  target_include_directories(${library} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${library} PRIVATE -O2)
endforeach()
target_link_libraries(raymill_oracle PUBLIC raymill_core)
target_link_libraries(raymill_test_slabs PUBLIC raymill_oracle raymill_parallel GTest::gtest)

raymill_tests(kernels
  SOURCES backprojection_test.cpp correction_test.cpp cpu_test.cpp narrowing_test.cpp
  USES raymill_test_slabs raymill_correct raymill_narrow)
