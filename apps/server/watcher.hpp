#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "channel.hpp"
#include "raymill/daemon.hpp"

namespace raymill::server {

/// Finds the scans in a folder that are ready. It polls, since a network file system announces no other machine's
/// writes.
class Watcher {
 public:
  /// Throws an `InputError` if the options could not work.
  explicit Watcher(WatchOptions options);
  void start();

  /// The arguments of the job for the next scan that is ready.
  std::optional<Words> take();

  /// The scans that have not been taken, each with the reason.
  [[nodiscard]] Json waiting() const;

 private:
  struct Entry {
    std::string stamp;  ///< Of the entry itself.
    Clock::time_point changed;
    Deadline next_look;
    std::string whole_stamp;  ///< Of all its files, if it was whole at the last look.
    std::filesystem::file_time_type modified;
    bool is_dealt_with = false;
    bool is_blocked = false;  ///< By an output that is older than it.
    bool is_part = false;     ///< Of a scan that was taken. It may be a scan too, as one that lends its flats is.
  };

  void sweep(const std::stop_token& stop);
  [[nodiscard]] bool may_be_scan(const std::filesystem::directory_entry& entry) const;
  void follow(const std::filesystem::path& scan, Entry& entry, const std::stop_token& stop);
  void compare_with_output(const std::filesystem::path& scan, Entry& entry);
  void look(const std::filesystem::path& scan, Entry& entry, const std::stop_token& stop);
  void set_reason(const std::filesystem::path& scan, const std::string& reason);

  WatchOptions options_;
  ReconJob pattern_;
  Words passed_over_;  ///< Patterns of the names in the folder that the jobs write, or read besides their scans.
  std::map<std::filesystem::path, Entry> entries_;
  std::error_code last_error_;

  mutable std::mutex mutex_;  ///< Guards the next two.
  std::deque<std::filesystem::path> ready_;
  std::map<std::filesystem::path, std::string> reasons_;

  std::jthread thread_;
};

/// A job and its presentation, as a watch's config sets them.
struct WatchConfig {
  explicit WatchConfig(const std::filesystem::path& file);
  WatchConfig(const WatchConfig&) = delete;
  WatchConfig& operator=(const WatchConfig&) = delete;

  ReconJob job;
  Presentation presentation;
  DaemonUse use;
  Options options;
};

/// Changes whenever the file does. Empty if it is absent.
std::string stamp_of(const std::filesystem::path& path);

}  // namespace raymill::server
