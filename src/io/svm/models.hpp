#pragma once

#include <filesystem>

#include "core/svm_model.hpp"

namespace raymill {

/// Tells the format from the content. Every count and index of the result has been checked against the others.
SvmModel read_svm_model(const std::filesystem::path& path);

}  // namespace raymill
