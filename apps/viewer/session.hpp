// What the page can ask of one input. docs/viewer.md lists the requests.
#pragma once

#include <memory>
#include <stop_token>

#include "raymill/browse.hpp"
#include "viewer/fence.hpp"
#include "viewer/full_run.hpp"
#include "viewer/lanes.hpp"

namespace raymill::viewer {

class Session {
 public:
  /// Opens the input. A request to stop ends all work.
  Session(Engine engine, ViewJob job, std::stop_token stop);

  /// For any thread.
  Reply answer(const Request& request);

 private:
  /// The last plane of its kind, so that moving about in it computes nothing.
  struct Kept {
    std::string key;
    Plane plane;
  };

  void open_input();
  void open_as_volume(const ScanOptions& input);
  [[nodiscard]] OpenScan& scan() const;
  [[nodiscard]] std::shared_ptr<const StoredVolume> volume() const;
  [[nodiscard]] ReconJob full_job(const Request& request) const;

  [[nodiscard]] Reply describe() const;
  Reply picture(const Request& request, const std::stop_token& stop);
  Reply stored_picture(const ArrayReader& array, int axis, const Request& request, const std::stop_token& stop);
  Plane computed_plane(bool is_slice, const Request& request, const std::stop_token& stop);
  Reply find_center(const Request& request, const std::stop_token& stop);
  void start_run(const Request& request);
  [[nodiscard]] Reply run_status() const;

  Engine engine_;
  ViewJob job_;
  std::stop_token stop_;
  Fence fence_;
  Lanes lanes_;
  std::unique_ptr<OpenScan> scan_;
  std::vector<std::string> notes_;

  mutable std::mutex mutex_;  ///< For the members from here to the run.
  std::shared_ptr<const StoredVolume> volume_;
  std::filesystem::path volume_path_;
  Kept slice_;
  Kept sinogram_;
  std::string checked_for_;

  FullRun run_;
};

}  // namespace raymill::viewer
