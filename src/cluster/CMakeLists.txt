raymill_layer(cluster SOURCES cluster.cpp USES raymill_core ${CMAKE_DL_LIBS})
target_compile_definitions(raymill_cluster PRIVATE RAYMILL_MPI_MODULE="raymill-mpi.so")

# The module lies beside the library, which loads it only in one of several ranks.
find_package(MPI COMPONENTS C)
if(MPI_C_FOUND)
  add_library(raymill_mpi MODULE module.cpp)
  set_target_properties(raymill_mpi PROPERTIES
    PREFIX "" OUTPUT_NAME raymill-mpi LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(raymill_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(raymill_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(raymill_mpi PRIVATE MPI::MPI_C)
  add_dependencies(raymill_cluster raymill_mpi)
endif()
