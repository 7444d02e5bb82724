raymill_tests(server SOURCES cgroup_test.cpp USES raymill_client raymill_jobs)
target_include_directories(server_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps)
