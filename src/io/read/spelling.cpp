#include "io/read/spelling.hpp"

#include <uninorm.h>
#include <unistr.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>

namespace raymill {
namespace {

namespace fs = std::filesystem;

const std::uint8_t* bytes_in(std::string_view text) { return reinterpret_cast<const std::uint8_t*>(text.data()); }

bool is_utf8(std::string_view text) { return u8_check(bytes_in(text), text.size()) == nullptr; }

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char letter) { return letter < 0x80; });
}

std::string in_form(uninorm_t form, const std::string& name) {
  if (is_ascii(name) || !is_utf8(name)) return name;
  std::size_t size = 0;
  const std::unique_ptr<std::uint8_t, void (*)(void*)> bytes(
      u8_normalize(form, bytes_in(name), name.size(), nullptr, &size), std::free);
  if (!bytes) throw std::bad_alloc();
  return {bytes.get(), bytes.get() + size};
}

}  // namespace

std::string composed(const std::string& name) { return in_form(UNINORM_NFC, name); }

fs::path as_on_disk(const fs::path& path) {
  std::error_code unreachable;
  if (path.native().size() > PATH_MAX) return path;  // It names nothing, and its depth could overflow the stack.
  if (is_ascii(path.native()) || !path.has_relative_path() || fs::exists(path, unreachable)) return path;
  const fs::path folder = as_on_disk(path.parent_path());
  const std::string name = path.filename();
  for (const std::string& spelling : {name, composed(name), in_form(UNINORM_NFD, name)}) {
    if (fs::exists(folder / spelling, unreachable)) return folder / spelling;
  }
  return folder / name;
}

std::string_view encoding_advice(std::string_view name) {
  return is_utf8(name) ? "" : "; that name is not UTF-8, so save the file that holds it as UTF-8";
}

}  // namespace raymill
