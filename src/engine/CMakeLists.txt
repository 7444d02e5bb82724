raymill_layer(engine
  SOURCES board.cpp cached.cpp crew.cpp decoded.cpp ferry.cpp lane.cpp ledger.cpp pieces.cpp porters.cpp
   rounds.cpp runner.cpp schedule.cpp
  USES raymill_device)
