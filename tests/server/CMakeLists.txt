raymill_tests(server SOURCES cgroup_test.cpp ${PROJECT_SOURCE_DIR}/apps/server/surroundings.cpp USES raymill_jobs)
target_include_directories(server_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps)
