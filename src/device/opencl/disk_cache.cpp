#include "device/opencl/disk_cache.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace raymill::opencl {
namespace {

constexpr std::size_t digest_length = 16;

std::string digest_of(std::string_view bytes) { return fmt::format("{:016x}", std::hash<std::string_view>()(bytes)); }

/// An entry is the whole key, a digest of the value, and the value.
std::string head_of(std::string_view key) { return fmt::format("{}\n{}", key.size(), key); }

}  // namespace

std::filesystem::path DiskCache::usual_folder() {
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", ""}, {"HOME", ".cache"}}) {
    const char* root = secure_getenv(variable);
    if (root != nullptr && root[0] == '/') return std::filesystem::path(root) / below / "raymill/opencl";
  }
  return {};
}

std::filesystem::path DiskCache::file_of(std::string_view key) const { return folder_ / (digest_of(key) + ".bin"); }

std::optional<std::string> DiskCache::load(std::string_view key) const {
  if (!keeps()) return std::nullopt;
  std::ostringstream contents;
  contents << std::ifstream(file_of(key), std::ios::binary).rdbuf();
  const std::string_view entry = contents.view();
  const std::string head = head_of(key);
  if (!entry.starts_with(head) || entry.size() < head.size() + digest_length) return std::nullopt;
  const std::string_view value = entry.substr(head.size() + digest_length);
  if (entry.substr(head.size(), digest_length) != digest_of(value)) return std::nullopt;
  return std::string(value);
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  if (!keeps()) return;
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  std::string partial = file_of(key).string() + ".XXXXXX";
  const int descriptor = mkstemp(partial.data());
  if (descriptor < 0) return;
  close(descriptor);
  std::ofstream file(partial, std::ios::binary);
  file << head_of(key) << digest_of(value) << value;
  file.close();
  if (file) std::filesystem::rename(partial, file_of(key), error);
  if (!file || error) std::filesystem::remove(partial, error);
}

}  // namespace raymill::opencl
