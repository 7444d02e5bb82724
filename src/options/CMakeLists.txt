pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)
raymill_layer(options SOURCES center_table.cpp choices.cpp cone_tables.cpp config.cpp forms.cpp jobs.cpp parallel_table.cpp scan_table.cpp steps_table.cpp tables.cpp words.cpp USES raymill_core)
target_link_libraries(raymill_options PRIVATE PkgConfig::TOML nlohmann_json::nlohmann_json)
# Nothing here is hot, so a quick build counts for more.
target_compile_options(raymill_options PRIVATE -O1)
target_sources(raymill_options PRIVATE hog_table.cpp registration_table.cpp)
target_sources(raymill_options PRIVATE daemon_table.cpp)
target_sources(raymill_options PRIVATE view_table.cpp)
