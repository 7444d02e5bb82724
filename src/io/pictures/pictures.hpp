#pragma once

#include <functional>

#include "raymill/picture.hpp"

namespace raymill {

/// Is told, once the header is read, the picture's size and the most memory that decoding takes. It may wait or throw.
using Admission = std::function<void(const Picture& empty, Index bytes)>;

Picture read_picture(const std::filesystem::path& path, const Admission& admit);

/// The pictures that each file, folder or pattern names. A folder's are told by their extensions, and sorted by name.
std::vector<std::filesystem::path> picture_files(std::span<const std::filesystem::path> places);

}  // namespace raymill
