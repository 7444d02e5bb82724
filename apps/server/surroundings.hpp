// What a process inherits that could change a job's result, its permissions or what it may use.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace raymill::server {

using Surroundings = std::map<std::string, std::string>;

/// Opens no GPU. Equal surroundings show the same GPUs: the device files, the right to open them, the cgroup's filter
/// and CUDA's variables are all that choose them. `code` names the files that make up this build.
Surroundings own_surroundings(const std::vector<std::string>& code);

/// The path of this process's executable.
std::string own_program();

/// Whether `mpirun` or `srun` started this process.
bool is_launched();

/// A job takes this with it. Call it while no other thread makes files.
unsigned own_umask();

/// The names of those that differ, with commas.
std::string differences(const Surroundings& ours, const Surroundings& theirs);

/// The text of `/proc/PID/cgroup`, where `root` is the mounted tree. systemd gives each of a user's logins and services
/// a group of its own; these count as the user's slice, unless they set a limit.
std::string effective_cgroup(const std::string& text, const std::filesystem::path& root);

/// Whether it is a pipe, a device, or a path such as `/dev/fd/5` that is another file in another process.
bool is_private(const std::filesystem::path& path);

}  // namespace raymill::server
