// The set-up that raymill adds to the models that it trains. docs/hog-models.md defines the format.
#pragma once

#include <string_view>

#include "io/svm/storage.hpp"
#include "io/svm/storage_writer.hpp"
#include "raymill/hog.hpp"

namespace raymill::svm {

inline constexpr std::string_view setup_key = "raymill_hog";

HogOptions stored_setup(const Node& node);
void store_setup(const HogOptions& setup, StorageWriter& writer);

/// A width and a height, both positive.
PixelSize size_in(const Node& node);

}  // namespace raymill::svm
