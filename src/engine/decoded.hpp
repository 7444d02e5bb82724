// Holds input that is dear to decode, so that batches can read it in any order.
#pragma once

#include <filesystem>
#include <memory>

#include "core/source.hpp"

namespace raymill {

/// One box of a source, under the source's own indices. Threads may store disjoint pieces at once.
class Decoded : public Source {
 public:
  Decoded(const Source& original, const Box& box) : box_(box), shape_(original.shape()), type_(original.type()) {}

  [[nodiscard]] Shape shape() const final { return shape_; }
  [[nodiscard]] DataType type() const final { return type_; }

  /// `piece` and every box that is read span all the columns that are held.
  virtual void store(const Box& piece, const ConstArray& from) = 0;

 protected:
  [[nodiscard]] const Box& held() const { return box_; }

 private:
  Box box_;
  Shape shape_;
  DataType type_;
};

std::unique_ptr<Decoded> hold_in_memory(const Source& original, const Box& box);

/// In a file with no name, which cannot outlive the process. It is ordered by bands of rows, so that a slab of
/// `band_rows` is one run of the file.
std::unique_ptr<Decoded> hold_on_disk(const Source& original, const Box& box, Index band_rows,
                                      const std::filesystem::path& folder);

}  // namespace raymill
