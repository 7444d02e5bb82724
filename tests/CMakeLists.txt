find_package(GTest REQUIRED)

# Tests compile quicker unoptimised. The oracles, which do the heavy sums, are a library of their own.
function(raymill_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES")
  add_executable(${name}_tests ${ARG_SOURCES})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE ${ARG_USES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

foreach(folder io options kernels steps cone project center engine jobs registration hog server)
  add_subdirectory(${folder})
endforeach()
if(RAYMILL_WITH_OPENCL)
  add_subdirectory(opencl)
endif()
