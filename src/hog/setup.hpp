// Settles how descriptors are made, from what the user names, what the model's file records and the preset.
#pragma once

#include <string>
#include <vector>

#include "core/svm_model.hpp"

namespace raymill::hog {

struct Setup {
  HogOptions options;  ///< Complete, but for a colour that nothing settles.
  bool window_is_default = false;
  std::vector<Fact> facts;
  std::vector<std::string> warnings;  ///< The model's too.
};

/// `model_name` is empty if there is no model. Throws an `InputError` for what is unsettled, invalid or in conflict.
Setup settle(const HogOptions& named, const SvmModel& model, const std::string& model_name);

/// Such as `64x128`.
std::string text_of(PixelSize size);

/// Throws an `InputError` that names the option, if a side is out of range.
void check_size(const char* option, PixelSize size, Index least, Index greatest);

}  // namespace raymill::hog
