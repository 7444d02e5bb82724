find_package(benchmark REQUIRED)
add_executable(raymill_bench cone.cpp harness.cpp parallel.cpp steps.cpp)
target_link_libraries(raymill_bench PRIVATE raymill_jobs benchmark::benchmark_main)
target_sources(raymill_bench PRIVATE registration.cpp)
