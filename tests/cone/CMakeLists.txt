# Optimised, because they loop over whole volumes.
add_library(raymill_cone_oracle STATIC ../support/cone_oracle.cpp)
add_library(raymill_test_cones STATIC runner.cpp scenes.cpp)
foreach(library raymill_cone_oracle raymill_test_cones)
  target_compile_options(${library} PRIVATE -O2)
endforeach()
target_link_libraries(raymill_cone_oracle PUBLIC raymill_oracle)
target_link_libraries(raymill_test_cones PUBLIC raymill_cone_oracle raymill_cone GTest::gtest)

raymill_tests(cone SOURCES backprojection_test.cpp cpu_test.cpp USES raymill_test_cones)
