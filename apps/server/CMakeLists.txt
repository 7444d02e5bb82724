target_sources(raymill PRIVATE shortcut.cpp)
target_sources(raymill_client PRIVATE address.cpp channel.cpp client.cpp surroundings.cpp)
target_link_libraries(raymill_client PUBLIC nlohmann_json::nlohmann_json)
set_source_files_properties(surroundings.cpp TARGET_DIRECTORY raymill_client
  PROPERTIES COMPILE_DEFINITIONS RAYMILL_VERSION="${PROJECT_VERSION}")
target_sources(raymill_commands PRIVATE
  child.cpp commands.cpp foreman.cpp hand_over.cpp job.cpp probe.cpp request.cpp supervisor.cpp watcher.cpp worker.cpp)
