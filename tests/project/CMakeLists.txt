# Optimised, because it loops over whole volumes.
add_library(raymill_project_oracle STATIC oracle.cpp)
target_link_libraries(raymill_project_oracle PUBLIC raymill_project)

raymill_tests(project SOURCES kernels_test.cpp projector_test.cpp USES raymill_jobs raymill_project_oracle)
