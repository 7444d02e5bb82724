raymill_layer(engine
  SOURCES crew.cpp decoded.cpp lane.cpp pieces.cpp porters.cpp runner.cpp schedule.cpp
  USES raymill_device)
