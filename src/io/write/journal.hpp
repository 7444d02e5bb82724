// Records which slices in `OUTPUT.partial` are safe on the disk. docs/cluster.md gives the format.
#pragma once

#include <chrono>
#include <exception>
#include <filesystem>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "io/file.hpp"

namespace raymill {

using Fields = std::map<std::string, std::string>;

/// The CRC-32, as 8 hexadecimal digits.
std::string checksum(std::string_view text);

/// Any bytes survive the round trip.
std::string text_of(const Fields& fields);
Fields fields_in(const std::string& text);

/// Consecutive slices that one process wrote.
struct Record {
  Range slices;
  std::array<Index, 3> counts{};
  Index seconds = 0;   ///< How long the process had been writing.
  std::string writer;  ///< The name of its file.
};

/// On a real disk a process records nothing sooner, and less work than this is not worth keeping.
inline constexpr std::chrono::seconds journal_interval{5};

struct History {
  bool is_foreign = false;  ///< It has another version of the format, so nothing else is known.
  Fields terms;
  std::vector<Record> records;  ///< In order and disjoint.

  [[nodiscard]] Index slices() const;
  [[nodiscard]] bool is_worth_keeping() const;
};

/// Leaves out whatever is torn. Empty if there is no journal.
History read_journal(const std::filesystem::path& partial);

/// `terms` are what all who write to this output must agree on.
void begin_journal(const std::filesystem::path& partial, const Fields& terms);

/// One process's part of a journal. A thread of its own waits for the disk, so the job does not.
class Journal {
 public:
  explicit Journal(const std::filesystem::path& partial);

  [[nodiscard]] std::string name() const { return file_.path().filename(); }

  /// For slices that the sink has taken. Throws if the disk has failed meanwhile.
  void add(const Range& slices, const std::array<Index, 3>& counts);

  /// Makes all that this machine has written safe, and then records what was added.
  void flush();

  /// Ends the thread, and throws if the disk has failed.
  void stop();

 private:
  void flush_now_and_then(const std::stop_token& stop);

  std::string seal_;  ///< Ties each line to the terms.
  File file_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::string pending_;
  std::exception_ptr failure_;
  std::mutex flushing_;
  Index end_ = 0;
  std::jthread thread_;  // Last, so that it ends before what it uses.
};

}  // namespace raymill
