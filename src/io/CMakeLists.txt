find_package(HDF5 1.10.7 REQUIRED COMPONENTS C GLOBAL)
find_package(JPEG REQUIRED GLOBAL)
find_package(PNG REQUIRED GLOBAL)
find_package(pugixml REQUIRED GLOBAL)
find_package(TIFF 4.5 REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET GLOBAL blosc>=1.16 liblz4 libzstd)

raymill_layer(io
  SOURCES canvas.cpp dxchange_writer.cpp file.cpp many_files.cpp npy.cpp png.cpp raw_array.cpp scan.cpp volume.cpp
          hdf5/block_map.cpp hdf5/chunk_finder.cpp hdf5/codecs.cpp hdf5/shuffles.cpp
          hdf5/chunks.cpp hdf5/data_set.cpp hdf5/filters.cpp hdf5/library.cpp hdf5/reader.cpp hdf5/writer.cpp
          frame_series.cpp hdf5/stored_values.cpp hdf5/virtual_set.cpp input_watch.cpp
          read/angle_text.cpp read/angles.cpp read/esrf.cpp read/facts.cpp read/folder.cpp read/formats.cpp
          read/hdf5_contents.cpp read/hdf5_scan.cpp read/image_keys.cpp read/listing.cpp read/orient.cpp
          read/outputs.cpp read/selection.cpp read/settings.cpp read/shifts.cpp read/text.cpp read/views.cpp
          read/geometry/cone_vectors.cpp read/geometry/geometry.cpp read/geometry/rtk_xml.cpp
          read/images/edf.cpp read/images/images.cpp read/images/metaimage.cpp read/images/tiff.cpp
          read/images/tiff_file.cpp read/images/zlib_frames.cpp read/scanners/scanner.cpp read/scanners/vendors.cpp
          write/destination.cpp write/journal.cpp write/metadata.cpp write/single_file.cpp write/staging.cpp write/tiff_header.cpp
          write/arrays.cpp write/edf.cpp write/halve.cpp write/metaimage.cpp write/shared_file.cpp write/slice_files.cpp
          write/disk.cpp write/moves.cpp write/preview.cpp write/preview_picture.cpp
          write/statistics.cpp write/tiff.cpp write/vol.cpp write/zarr.cpp write/zarr_array.cpp
  USES raymill_core)
target_link_libraries(raymill_io PRIVATE HDF5::HDF5 PkgConfig::libdeflate PNG::PNG nlohmann_json::nlohmann_json)
target_link_libraries(raymill_io PRIVATE hwy::hwy PkgConfig::codecs)
target_link_libraries(raymill_io PRIVATE pugixml::pugixml TIFF::TIFF ZLIB::ZLIB)

target_sources(raymill_io PRIVATE pictures/decoding.cpp pictures/jpeg.cpp pictures/pictures.cpp pictures/png.cpp
                                  pictures/pnm.cpp pictures/tiff.cpp pictures/annotate.cpp csv.cpp read/regions.cpp)
target_link_libraries(raymill_io PRIVATE JPEG::JPEG)

# The plain loops over values and bytes are vectorised only at -O3.
set_source_files_properties(raw_array.cpp hdf5/codecs.cpp hdf5/shuffles.cpp write/halve.cpp write/statistics.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
target_sources(raymill_io PRIVATE frames/empad.cpp frames/frames.cpp frames/hdf5_frames.cpp frames/merlin.cpp
                                  frames/tiled_scan.cpp)

find_library(UNISTRING_LIBRARY unistring REQUIRED)
target_sources(raymill_io PRIVATE read/spelling.cpp)
target_link_libraries(raymill_io PRIVATE ${UNISTRING_LIBRARY})

find_path(LIBLINEAR_INCLUDE_DIR linear.h PATH_SUFFIXES liblinear REQUIRED)
find_library(LIBLINEAR_LIBRARY linear REQUIRED)
target_sources(raymill_io PRIVATE
  svm/formats.cpp svm/hog_descriptor.cpp svm/libsvm.cpp svm/models.cpp svm/numbers.cpp svm/opencv_svm.cpp svm/saving.cpp
  svm/storage.cpp svm/storage_writer.cpp svm/storage_yaml.cpp svm/stored_setup.cpp svm/training.cpp)
target_include_directories(raymill_io SYSTEM PRIVATE ${LIBLINEAR_INCLUDE_DIR})
target_link_libraries(raymill_io PRIVATE ${LIBLINEAR_LIBRARY})
target_sources(raymill_io PRIVATE hdf5/browse.cpp results/open.cpp results/shift_table.cpp results/zarr.cpp)
