find_package(HDF5 1.10.5 REQUIRED COMPONENTS C GLOBAL)
find_package(PNG REQUIRED GLOBAL)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET GLOBAL libdeflate)

raymill_layer(io
  SOURCES dxchange_writer.cpp file.cpp npy.cpp png.cpp raw_array.cpp scan.cpp volume.cpp
          hdf5/chunks.cpp hdf5/data_set.cpp hdf5/filters.cpp hdf5/library.cpp hdf5/reader.cpp hdf5/writer.cpp
          read/angle_text.cpp read/angles.cpp read/dxchange.cpp read/formats.cpp read/orient.cpp
          write/destination.cpp write/metadata.cpp write/single_file.cpp write/staging.cpp write/tiff_header.cpp
          write/tiff_slices.cpp write/arrays.cpp write/metaimage.cpp
  USES raymill_core)
target_link_libraries(raymill_io PRIVATE HDF5::HDF5 PkgConfig::libdeflate PNG::PNG nlohmann_json::nlohmann_json)

# The loops that swap and unshuffle bytes are vectorised only at -O3.
set_source_files_properties(raw_array.cpp hdf5/filters.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
