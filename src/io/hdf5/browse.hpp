// What looking at an HDF5 file needs, beyond its arrays.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace raymill::hdf5 {

/// Visits each existing file that an external link, a virtual data set or external storage names, anywhere in this
/// file. A file of another format names none.
void visit_linked_files(const std::filesystem::path& path,
                        const std::function<void(const std::filesystem::path&)>& visit);

/// Empty if the attribute is absent, or is not a few numbers.
std::vector<double> attribute_numbers(const std::filesystem::path& path, const std::string& object,
                                      const char* attribute);

}  // namespace raymill::hdf5
