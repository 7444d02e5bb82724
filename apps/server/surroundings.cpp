#include "surroundings.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

namespace raymill::server {
namespace {

namespace fs = std::filesystem;

/// How the variables start that raymill, its libraries or a launcher's ranks depend on.
constexpr std::array<std::string_view, 16> read_variables{
    "CUDA_", "CUFFT_",  "NVIDIA_", "HDF5_", "HOME=", "HWLOC_",           "KRB5CCNAME=", "LD_",
    "OCL_",  "OPENCL_", "POCL_",   "PMI_",  "TZ=",   "OMPI_COMM_WORLD_", "SLURM_STEP_", "RAYMILL_SYNC="};

/// Only compilers read these, and a shell often has them where a service does not.
constexpr std::array<std::string_view, 3> unread_variables{"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"};

constexpr std::array<std::pair<std::string_view, const char*>, 8> status_lines{
    {{"Uid:", "user"},
     {"Gid:", "group"},
     {"Groups:", "groups"},
     {"CapEff:", "capabilities"},
     {"NoNewPrivs:", "sandbox"},
     {"Seccomp:", "system call filter"},
     {"Cpus_allowed_list:", "CPU set"},
     {"Mems_allowed_list:", "memory nodes"}}};

std::string contents_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

struct stat status_of(const char* path) {
  struct stat status{};
  stat(path, &status);
  return status;
}

std::string identity_of(const char* path) {
  const struct stat status = status_of(path);
  return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

/// Builds between two releases share a version number.
std::string build(const std::vector<std::string>& code) {
  std::string text;
  for (const std::string& path : code) {
    const struct stat status = status_of(path.c_str());
    text += fmt::format("{}@{}.{} ", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  return text;
}

std::string limits() {
  std::string text;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA, RLIMIT_FSIZE, RLIMIT_NOFILE, RLIMIT_CPU}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    text += fmt::format("{} ", limit.rlim_cur);
    // Processor time adds up over a worker's jobs, so no other process has the same allowance.
    if (resource == RLIMIT_CPU && limit.rlim_cur != RLIM_INFINITY) text += std::to_string(getpid());
  }
  return text;
}

bool sets_limit(const fs::path& group) {
  return std::ranges::any_of(std::array{"memory.max", "memory.high", "cpu.max"}, [&](const char* name) {
    const std::string limit = contents_of(group / name);
    return !limit.empty() && !limit.starts_with("max");
  });
}

/// Every such name goes through a link in /proc.
bool passes_through_proc(const fs::path& path, int depth = 0) {
  constexpr int most_links = 8;
  fs::path reached;
  for (const fs::path& part : path) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(reached /= part, no_link);
    if (no_link) continue;
    const fs::path folder = fs::canonical(reached.parent_path(), no_link);
    if ((folder / "").native().starts_with("/proc/") || depth == most_links) return true;
    if (passes_through_proc(folder / target, depth + 1)) return true;
  }
  return false;
}

}  // namespace

Surroundings own_surroundings(const std::vector<std::string>& code) {
  Surroundings all{{"version", RAYMILL_VERSION},
                   {"build", build(code)},
                   {"cgroup", effective_cgroup(contents_of("/proc/self/cgroup"), "/sys/fs/cgroup")},
                   {"mounts", identity_of("/proc/self/ns/mnt") + ' ' + identity_of("/")},
                   {"user namespace", identity_of("/proc/self/ns/user")},
                   {"security label", contents_of("/proc/self/attr/current")},
                   {"limits", limits()}};
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    for (const auto& [start, name] : status_lines) {
      if (line.starts_with(start)) all[name] = line.substr(start.size());
    }
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::string name(setting.substr(0, setting.find('=')));
    if (std::ranges::any_of(read_variables, [&](std::string_view start) { return setting.starts_with(start); }) &&
        std::ranges::count(unread_variables, name) == 0) {
      all[name] = setting.substr(name.size());
    }
  }
  return all;
}

std::string own_program() {
  std::error_code unknown;
  return fs::read_symlink("/proc/self/exe", unknown);
}

bool is_launched() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMI_SIZE", "SLURM_STEP_ID"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

unsigned own_umask() {
  const mode_t mask = umask(0077);
  umask(mask);
  return mask;
}

std::string differences(const Surroundings& ours, const Surroundings& theirs) {
  std::vector<Surroundings::value_type> unmatched;
  std::ranges::set_symmetric_difference(ours, theirs, std::back_inserter(unmatched));
  std::set<std::string> names;
  for (const auto& [name, value] : unmatched) names.insert(name);
  return fmt::to_string(fmt::join(names, ", "));
}

std::string effective_cgroup(const std::string& text, const fs::path& root) {
  if (!text.starts_with("0::/user.slice/user-")) return text;
  fs::path group = text.substr(4, text.find('\n') - 4);
  while (group.parent_path() != "user.slice" && !sets_limit(root / group)) group = group.parent_path();
  return group;
}

bool is_private(const fs::path& path) {
  std::error_code absent;
  return fs::is_other(fs::status(path, absent)) || passes_through_proc(fs::absolute(path, absent));
}

}  // namespace raymill::server
