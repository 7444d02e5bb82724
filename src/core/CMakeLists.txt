raymill_layer(core SOURCES box.cpp cone_view.cpp shell.cpp text.cpp view.cpp USES fmt::fmt Threads::Threads)
target_include_directories(raymill_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
