// Volumes whose values all lie in one file.
#pragma once

#include "io/raw_array.hpp"
#include "io/volume.hpp"
#include "io/write/counting_sink.hpp"
#include "io/write/shared_file.hpp"
#include "io/write/staging.hpp"

namespace raymill {

struct FileLayout {
  Index offset = 0;         ///< Of the first value, in bytes.
  Index gap = 0;            ///< Bytes between one frame and the next.
  Index file = 0;           ///< Which of the destination's files holds the values.
  bool rows_first = false;  ///< The file's axes are (row, slice, column).
};

/// Writes all but the values, and says where those go.
using LayOut = FileLayout (*)(const Staging&, const VolumeInfo&);

class SingleFileSink : public CountingSink {
 public:
  SingleFileSink(Destination destination, const VolumeInfo& info, bool overwrite, LayOut lay_out);

  [[nodiscard]] Shape unit() const final;
  void finish() override;

 protected:
  void store(const Box& box, const ConstArray& from) override;
  [[nodiscard]] const Staging& staging() const { return staging_; }

 private:
  Staging staging_;
  FileLayout layout_;
  SharedFile file_;
};

template <LayOut lay_out>
std::unique_ptr<Sink> create_single_file(Destination destination, const VolumeInfo& info, bool overwrite) {
  return std::make_unique<SingleFileSink>(std::move(destination), info, overwrite, lay_out);
}

/// The values, and a header of ordinary size.
Index single_file_bytes(const VolumeInfo& info);

}  // namespace raymill
