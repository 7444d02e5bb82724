#include "watcher.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <strings.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "child.hpp"
#include "job.hpp"
#include "raymill/many.hpp"

namespace raymill::server {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds tick{100};
constexpr Seconds time_to_probe{60};
constexpr Seconds longest_pause{30};

constexpr std::array scan_extensions{".h5",   ".hdf5", ".hdf", ".nx",  ".nxs", ".tif",
                                     ".tiff", ".edf",  ".mha", ".mhd", ".npy", ".raw"};

bool fits(const std::string& pattern, const fs::path& path) {
  return fnmatch(pattern.c_str(), path.filename().c_str(), 0) == 0;
}

/// The pattern of the names in `folder` that `path` can become or lie under. Empty if it lies elsewhere.
std::string names_taken_by(const fs::path& path, const fs::path& folder) {
  const fs::path inside =
      fs::weakly_canonical(fs::absolute(fill_pattern(path, folder / "{name}.h5"))).lexically_relative(folder);
  const std::string name = *inside.begin();
  if (name == ".." || name == ".") return {};
  constexpr std::string_view variable = "{name}";
  std::string pattern;
  for (std::string_view rest = name; !rest.empty();) {
    const bool varies = rest.starts_with(variable);
    pattern += varies ? "*" : rest[0] == '[' || rest[0] == '\\' ? std::string{'\\', rest[0]} : std::string{rest[0]};
    rest.remove_prefix(varies ? variable.size() : 1);
  }
  return pattern;
}

/// What has long stayed the same is probably done with or no scan, so it is looked at less and less often.
Seconds pause_after(Clock::time_point change) {
  return std::clamp<Seconds>((Clock::now() - change) / 4, 2 * tick, longest_pause);
}

/// A folder's own time misses frames that are rewritten in place. A new scan rewrites them all, so a few will do.
fs::file_time_type modified_at(const fs::path& scan) {
  constexpr int most_sampled = 32;
  std::error_code error;
  fs::file_time_type newest = fs::last_write_time(scan, error);
  fs::recursive_directory_iterator file(scan, error);
  for (int count = 0; count < most_sampled && file != fs::recursive_directory_iterator(); ++count) {
    newest = std::max(newest, file->last_write_time(error));
    file.increment(error);
  }
  return newest;
}

/// One of the files that `NAME####.edf` stands for. Any other output stands for itself.
fs::path file_of(const fs::path& output) {
  const std::string stem = output.stem();
  if (!stem.ends_with('#') || strcasecmp(output.extension().c_str(), ".edf") != 0) return output;
  const std::string prefix = stem.substr(0, stem.find_last_not_of('#') + 1);
  const auto is_slice = [&](const fs::path& file) {
    const std::string other = file.stem();
    return file.extension() == output.extension() && other.size() == stem.size() && other.starts_with(prefix) &&
           other.find_first_not_of("0123456789", prefix.size()) == std::string::npos;
  };
  std::error_code absent;
  for (const fs::directory_entry& file : fs::directory_iterator(fs::absolute(output).parent_path(), absent)) {
    if (is_slice(file)) return file;
  }
  return output;
}

/// Nothing while there is a `.partial`, since a job may have been killed as it moved its files into place.
std::optional<fs::file_time_type> finished_at(const fs::path& output) {
  const fs::path named = output.has_filename() ? output : output.parent_path();
  if (fs::exists(named.native() + ".partial") || fs::exists(named / ".partial")) return std::nullopt;
  const fs::path file = file_of(named);
  if (!fs::exists(file) || (fs::is_directory(file) && fs::is_empty(file))) return std::nullopt;
  return fs::last_write_time(file);
}

Json ask_probe(const Json& question, const std::stop_token& stop) {
  Child probe(probe_role);
  const std::stop_callback on_stop(stop, [&] { probe.kill(); });
  probe.channel().send(question);
  probe.channel().finish_sending();
  return probe.channel().await(time_to_probe).value_or(Json{{"reason", "reading it crashed or took too long"}});
}

}  // namespace

WatchConfig::WatchConfig(const fs::path& file) : options(options_of(job)) {
  for (const Options& more : {options_of(presentation), options_of(use)}) {
    options.insert(options.end(), more.begin(), more.end());
  }
  if (!file.empty()) load_config(file, options);
}

std::string stamp_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {} {}.{};", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

Watcher::Watcher(WatchOptions options) : options_(std::move(options)) {
  if (std::error_code absent; !fs::is_directory(options_.folder, absent)) {
    throw InputError(fmt::format("--watch {}: this is not a folder", options_.folder.string()));
  }
  options_.folder = fs::canonical(options_.folder);
  if (!options_.config.empty()) options_.config = fs::absolute(options_.config);
  WatchConfig config(options_.config);
  if (!options_.output.empty()) config.job.output = fs::absolute(options_.output);
  config.job.scan.input.clear();
  config.presentation.config = options_.config;
  pattern_ = config.job;
  if (pattern_.output.native().find("{name}") == std::string::npos) {
    throw InputError("--watch needs an output with {name} in it, such as -o 'volumes/{name}.h5', or the config's");
  }
  for (const Option& option : config.options) {
    const fs::path* path = option.path();
    if (path == nullptr) continue;
    if ((option.name == "report" || option.name == "preview") && path->native().find("{name}") == std::string::npos) {
      throw InputError(
          fmt::format("--watch needs {{name}} in the config's {}, or every scan would write it", option.name));
    }
    passed_over_.push_back(names_taken_by(*path, options_.folder));
    if (passed_over_.back() != "*") continue;
    throw InputError(fmt::format("the {} {} could not be told from a scan in {}; put it in another folder", option.name,
                                 path->string(), options_.folder.string()));
  }
  passed_over_.insert(passed_over_.end(), {".*", "*.partial"});
}

void Watcher::start() {
  log("watching " + options_.folder.string());
  thread_ = std::jthread([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(tick)) {
      const Clock::time_point start = Clock::now();
      sweep(stop);
      // A folder of thousands must not keep a core or a file server busy.
      std::this_thread::sleep_for(std::min<Seconds>(Clock::now() - start, Seconds(1)));
    }
  });
}

bool Watcher::may_be_scan(const fs::directory_entry& entry) const {
  const fs::path& path = entry.path();
  if (!fits(options_.match, path)) return false;
  if (std::ranges::any_of(passed_over_, [&](const std::string& pattern) { return fits(pattern, path); })) return false;
  std::error_code absent;
  const auto is_its = [&](const char* extension) { return strcasecmp(path.extension().c_str(), extension) == 0; };
  return entry.is_directory(absent) || (entry.is_regular_file(absent) && std::ranges::any_of(scan_extensions, is_its));
}

void Watcher::sweep(const std::stop_token& stop) {
  std::set<fs::path> present;
  std::error_code error;
  for (fs::directory_iterator entry(options_.folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (may_be_scan(*entry)) present.insert(entry->path());
  }
  if (error != std::exchange(last_error_, error) && error) {
    log(fmt::format("cannot read {}: {}", options_.folder.string(), error.message()));
  }
  if (error) return;
  std::erase_if(entries_, [&](const auto& known) {
    if (!present.contains(known.first)) set_reason(known.first, "");
    return !present.contains(known.first);
  });
  for (const fs::path& scan : present) {
    if (stop.stop_requested()) return;
    try {
      follow(scan, entries_[scan], stop);
    } catch (const std::exception& failure) {
      set_reason(scan, failure.what());
    }
  }
}

void Watcher::follow(const fs::path& scan, Entry& entry, const std::stop_token& stop) {
  const bool is_due = Clock::now() >= entry.next_look;
  std::string stamp = stamp_of(scan);
  if (stamp != entry.stamp || (is_due && entry.is_dealt_with && modified_at(scan) != entry.modified)) {
    entry = {.stamp = std::move(stamp),
             .changed = Clock::now(),
             .next_look = Clock::now() + tick,
             .modified = modified_at(scan),
             .is_blocked = entry.is_blocked};
    compare_with_output(scan, entry);
  } else if (is_due && entry.is_dealt_with) {
    entry.next_look = Clock::now() + pause_after(entry.changed);
    if (entry.is_blocked) compare_with_output(scan, entry);
  } else if (is_due) {
    look(scan, entry, stop);
  }
}

/// The outputs are all that is remembered from one daemon to the next.
void Watcher::compare_with_output(const fs::path& scan, Entry& entry) {
  const fs::path output = job_for(pattern_, scan).output;
  const std::optional<fs::file_time_type> finished = finished_at(output);
  entry.is_dealt_with = finished.has_value();
  const bool was_blocked = std::exchange(entry.is_blocked, finished && *finished < entry.modified);
  if (!finished) return set_reason(scan, "it is changing");
  const std::string reason = fmt::format("it is newer than {}; move that away, or rename the scan", output.string());
  set_reason(scan, entry.is_blocked ? reason : "");
  if (was_blocked) return;
  log(fmt::format("{} is passed over, since {}", scan.string(),
                  entry.is_blocked ? reason : output.string() + " exists"));
}

/// A scan is ready once two looks, far enough apart, have found it whole and the same.
void Watcher::look(const fs::path& scan, Entry& entry, const std::stop_token& stop) {
  const Seconds pause = pause_after(entry.changed);
  entry.next_look = Clock::now() + pause;
  const Json answer =
      ask_probe({{"paths", to_exact({scan, options_.config})}, {"views", options_.views.value_or(0)}}, stop);
  const std::string stamp = answer.value("stamp", "");
  if (std::exchange(entry.whole_stamp, stamp) != stamp || stamp.empty()) {
    if (entry.is_part && stamp.empty()) {
      entry.next_look = Deadline::max();
      return;
    }
    entry.next_look = Clock::now() + (stamp.empty() ? pause : Seconds(options_.settle));
    return set_reason(scan, answer.value("reason", "it is settling"));
  }
  entry.is_dealt_with = true;
  entry.modified = modified_at(scan);
  for (const fs::path part : from_exact(answer.at("neighbours"))) {
    if (const auto known = entries_.find(part); known != entries_.end()) known->second.is_part = true;
    set_reason(part, "");
  }
  set_reason(scan, "");
  const std::scoped_lock lock(mutex_);
  ready_.push_back(scan);
}

void Watcher::set_reason(const fs::path& scan, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  reasons_.erase(scan);
  if (!reason.empty()) reasons_[scan] = reason;
}

std::optional<Words> Watcher::take() {
  const std::scoped_lock lock(mutex_);
  if (ready_.empty()) return std::nullopt;
  // Resuming refuses the work of any other input or options.
  Words arguments{"recon", ready_.front(), "--output", pattern_.output, "--overwrite=false", "--resume"};
  if (!options_.config.empty()) arguments.insert(arguments.end(), {"--config", options_.config});
  ready_.pop_front();
  return arguments;
}

Json Watcher::waiting() const {
  const std::scoped_lock lock(mutex_);
  Json scans = Json::array();
  for (const fs::path& scan : ready_) scans.push_back({{"path", scan.native()}, {"reason", "it is ready"}});
  for (const auto& [scan, reason] : reasons_) scans.push_back({{"path", scan.native()}, {"reason", reason}});
  return scans;
}

}  // namespace raymill::server
