// Volumes whose values all lie in one file.
#pragma once

#include "io/raw_array.hpp"
#include "io/volume.hpp"
#include "io/write/shared_file.hpp"
#include "io/write/volume_sink.hpp"

namespace raymill {

struct FileLayout {
  Index offset = 0;         ///< Of the first value, in bytes.
  Index gap = 0;            ///< Bytes between one frame and the next.
  Index file = 0;           ///< Which of the destination's files holds the values.
  bool rows_first = false;  ///< The file's axes are (row, slice, column).
};

/// Writes all but the values, and says where those go.
using LayOut = FileLayout (*)(const Staging&, const VolumeInfo&);

class SingleFileSink : public VolumeSink {
 public:
  SingleFileSink(Destination destination, const VolumeInfo& info, bool overwrite, LayOut lay_out);

  [[nodiscard]] Shape unit() const final;
  void require_files(const Range& /*slices*/) const final {}  // Opening has.
  void read(const Box& box, const Array& into) const final;
  void close() final { file_.close(); }

 private:
  void put(const Box& box, const ConstArray& from) final;

  /// Calls `move` with the file's layout, the box and the array, for each stretch that has no gap.
  template <class Values, class Move>
  void in_file_order(const Box& box, const Values& values, Move move) const;

  FileLayout layout_;
  SharedFile file_;
};

template <LayOut lay_out>
std::unique_ptr<VolumeSink> create_single_file(Destination destination, const VolumeInfo& info, bool overwrite) {
  return std::make_unique<SingleFileSink>(std::move(destination), info, overwrite, lay_out);
}

/// The values, and a header of ordinary size.
Index single_file_bytes(const VolumeInfo& info);

}  // namespace raymill
