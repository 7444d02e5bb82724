raymill_tests(hog SOURCES descriptor_test.cpp score_test.cpp USES raymill_hog_oracle raymill_jobs)

add_library(raymill_hog_oracle STATIC oracle.cpp)
target_include_directories(raymill_hog_oracle PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(raymill_hog_oracle PRIVATE -O2 -ffp-contract=off)
target_link_libraries(raymill_hog_oracle PUBLIC raymill_core)
