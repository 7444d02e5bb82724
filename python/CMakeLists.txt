# Leaves an importable package in python/raymill of the build folder. Python_EXECUTABLE must have nanobind.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3.1 CONFIG REQUIRED)

# With nanobind's back end in a package of its own, this one module serves every Python from 3.10.
nanobind_add_module(raymill_python BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS
  src/arrays.cpp src/ct.cpp src/hog.cpp src/module.cpp src/projector.cpp src/registration.cpp)
target_link_libraries(raymill_python PRIVATE raymill::raymill)

set(package ${CMAKE_CURRENT_BINARY_DIR}/raymill)
set_target_properties(raymill_python PROPERTIES
  OUTPUT_NAME _core
  SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY ${package}
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH $ORIGIN/../../lib)

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/raymill raymill/*.py raymill/*.pyi raymill/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/raymill/${module} ${package}/${module} SYMBOLIC)
endforeach()
