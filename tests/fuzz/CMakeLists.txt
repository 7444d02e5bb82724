# Only a sanitized build makes the program. In any other, these sources are there for clang-tidy.
set(sources files.cpp main.cpp requests.cpp)
if(RAYMILL_SANITIZE)
  set(apps cli/console.cpp cli/reference.cpp cli/rtk_arguments.cpp server/channel.cpp server/request.cpp
    viewer/connections.cpp viewer/fence.cpp viewer/full_run.cpp viewer/http.cpp viewer/pictures.cpp viewer/session.cpp
    viewer/settings.cpp)
  list(TRANSFORM apps PREPEND ${PROJECT_SOURCE_DIR}/apps/)
  add_executable(raymill_fuzz ${sources} ${apps})
  target_link_options(raymill_fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(raymill_fuzz OBJECT EXCLUDE_FROM_ALL ${sources})
endif()
target_include_directories(raymill_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/apps ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(raymill_fuzz
  PRIVATE raymill_jobs raymill_viewer_page GTest::gtest PkgConfig::httplib nlohmann_json::nlohmann_json)
