raymill_tests(engine SOURCES pieces_test.cpp runner_test.cpp USES raymill_engine)
