raymill_tests(engine SOURCES board_test.cpp faults_test.cpp ferry_test.cpp pieces_test.cpp pool_test.cpp runner_test.cpp USES raymill_engine)
