# The install component `wheel`, which only scikit-build-core asks for.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(fill ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/wheel/fill.py ${PROJECT_BINARY_DIR})
install(CODE "
  set(fill [[${fill}]])
  execute_process(COMMAND \${fill} \${CMAKE_INSTALL_PREFIX} COMMAND_ERROR_IS_FATAL ANY)"
  COMPONENT wheel EXCLUDE_FROM_ALL)
if(RAYMILL_WITH_CUDA)
  install(FILES tools/wheel/cuda-runtime.txt DESTINATION raymill/licenses COMPONENT wheel EXCLUDE_FROM_ALL)
endif()
