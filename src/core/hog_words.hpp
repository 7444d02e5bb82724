// The words for HOG's choices, in the order of the enumerators. Saved models hold them, so none may change.
#pragma once

#include <array>
#include <string_view>

namespace raymill::hog {

inline constexpr std::array<std::string_view, 2> preset_words{"opencv", "opencv-cuda"};
inline constexpr std::array<std::string_view, 2> edges_words{"crop", "image"};
inline constexpr std::array<std::string_view, 3> colour_words{"grey", "max-channel", "grey-14bit"};

}  // namespace raymill::hog
