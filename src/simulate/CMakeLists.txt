raymill_layer(simulate
  SOURCES common.cpp cone.cpp cone_scene.cpp detector.cpp exposure.cpp parallel.cpp parallel_scene.cpp phantom.cpp
          recorder.cpp rtk_xml.cpp
  USES raymill_io raymill_options TBB::tbb hwy::hwy)
target_compile_definitions(raymill_simulate PRIVATE RAYMILL_VERSION="${PROJECT_VERSION}")
# -O2 does not vectorise loops of unknown length.
set_source_files_properties(cone_scene.cpp detector.cpp parallel_scene.cpp phantom.cpp PROPERTIES COMPILE_OPTIONS -O3)
target_sources(raymill_simulate PRIVATE frame_scene.cpp)
set_source_files_properties(frame_scene.cpp PROPERTIES COMPILE_OPTIONS -O3)
