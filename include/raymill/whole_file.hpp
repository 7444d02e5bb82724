// Writes a small file by the rules of every output.
#pragma once

#include <filesystem>
#include <string_view>

namespace raymill {

/// The file is whole and on the disk before it has its name. An earlier one needs `overwrite`, and stays until then.
void write_whole_file(const std::filesystem::path& path, std::string_view bytes, bool overwrite);

}  // namespace raymill
