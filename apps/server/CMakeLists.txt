target_sources(raymill PRIVATE
  address.cpp channel.cpp child.cpp client.cpp commands.cpp foreman.cpp job.cpp probe.cpp request.cpp supervisor.cpp
  surroundings.cpp watcher.cpp worker.cpp)
target_link_libraries(raymill PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
