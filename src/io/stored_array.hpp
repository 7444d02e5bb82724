// What opening an array gives, whatever its format.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/cone_view.hpp"
#include "core/source.hpp"
#include "raymill/scan.hpp"

namespace raymill {

struct StoredArray {
  std::shared_ptr<const Source> source;  ///< With leading axes of length 1 where the rank is under 3.
  int rank = 3;
  std::string origin;                        ///< Names it in facts and messages.
  std::string layout;                        ///< Such as `contiguous`.
  std::vector<std::filesystem::path> files;  ///< Those that hold its values.
  std::optional<Order> order;                ///< Where the file states it.
  std::optional<Grid> grid;                  ///< Where the file states it: i counts columns, j rows and k frames.
  bool has_spacing = false;                  ///< The lengths of the grid's steps are the file's own, not a default.
};

}  // namespace raymill
