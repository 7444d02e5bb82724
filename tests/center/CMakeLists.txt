add_library(center_phantoms STATIC phantoms.cpp)
target_include_directories(center_phantoms PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(center_phantoms PUBLIC raymill_jobs)
raymill_tests(center SOURCES search_test.cpp USES center_phantoms)
