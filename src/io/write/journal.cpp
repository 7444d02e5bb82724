#include "io/write/journal.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <condition_variable>
#include <iomanip>
#include <limits>
#include <random>
#include <sstream>
#include <utility>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "io/write/disk.hpp"
#include "io/write/staging.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view any_version = "raymill journal ";
constexpr std::string_view our_version = "raymill journal 1\n";
constexpr std::size_t checksum_length = 8;

/// Removes the checksum at the end of `text`, and says whether it held.
bool unseal(std::string& text, const std::string& seal) {
  if (text.size() < checksum_length) return false;
  const std::string stated = text.substr(text.size() - checksum_length);
  text.resize(text.size() - checksum_length);
  return stated == checksum(seal + text);
}

std::string contents_of(const fs::path& path) {
  std::error_code absent;
  return fs::exists(path, absent) ? File::open(path).head(std::numeric_limits<Index>::max()) : "";
}

fs::path terms_file(const fs::path& partial) { return partial / journal_name / "terms"; }

std::string seal_of(const std::string& terms) {
  return terms.substr(terms.size() - std::min(terms.size(), checksum_length));
}

bool is_possible(const Record& record) {
  const auto& [begin, end] = record.slices;
  if (begin < 0 || end <= begin || end > limits::frames) return false;
  const Index most = (end - begin) * (std::numeric_limits<Index>::max() / limits::frames);  // So that sums fit.
  return std::ranges::all_of(record.counts, [&](Index count) { return count >= 0 && count <= most; });
}

void read_records(const fs::path& file, const std::string& seal, std::vector<Record>& records) {
  std::istringstream lines(contents_of(file));
  for (std::string line; std::getline(lines, line);) {
    if (!unseal(line, seal)) continue;
    Record record{.writer = file.filename()};
    std::istringstream numbers(line);
    numbers >> record.slices.begin >> record.slices.end >> record.seconds;
    for (Index& count : record.counts) numbers >> count;
    if (numbers && is_possible(record)) records.push_back(std::move(record));
  }
}

/// Slices can appear twice if a line was unreadable when a job resumed.
std::vector<Record> joined(std::vector<Record> records) {
  std::ranges::sort(records, {}, [](const Record& record) { return record.slices.begin; });
  std::vector<Record> runs;
  for (const Record& record : records) {
    if (!runs.empty() && record.slices.begin < runs.back().slices.end) continue;
    if (runs.empty() || record.slices.begin > runs.back().slices.end || record.writer != runs.back().writer) {
      runs.push_back(record);
      continue;
    }
    Record& run = runs.back();
    run.slices.end = record.slices.end;
    run.seconds = std::max(run.seconds, record.seconds);
    std::ranges::transform(run.counts, record.counts, run.counts.begin(), std::plus());
  }
  return runs;
}

File create_slices_file(const fs::path& partial) {
  std::random_device random;
  return File::create(partial / journal_name / fmt::format("slices-{:08x}{:08x}", random(), random()));
}

}  // namespace

std::string checksum(std::string_view text) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

std::string text_of(const Fields& fields) {
  std::ostringstream text;
  for (const auto& [key, value] : fields) text << std::quoted(key) << ' ' << std::quoted(value) << '\n';
  return text.str();
}

Fields fields_in(const std::string& text) {
  Fields fields;
  std::istringstream words(text);
  for (std::string key, value; words >> std::quoted(key) >> std::quoted(value);) fields[key] = value;
  return fields;
}

Index History::slices() const {
  Index count = 0;
  for (const Record& record : records) count += record.slices.size();
  return count;
}

bool History::is_worth_keeping() const {
  return is_foreign ||
         std::ranges::any_of(records, [](const Record& record) { return record.seconds >= journal_interval.count(); });
}

History read_journal(const fs::path& partial) {
  std::string terms = contents_of(terms_file(partial));
  const std::string seal = seal_of(terms);
  if (!terms.starts_with(our_version)) {
    return {.is_foreign = terms.starts_with(any_version) && terms.find('\n') != std::string::npos};
  }
  if (!unseal(terms, "")) return {};
  std::vector<Record> records;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(partial / journal_name, absent)) {
    if (file != terms_file(partial)) read_records(file, seal, records);
  }
  return {.terms = fields_in(terms.substr(our_version.size())), .records = joined(std::move(records))};
}

void begin_journal(const fs::path& partial, const Fields& terms) {
  make_folder(partial / journal_name);
  const std::string text = std::string(our_version) + text_of(terms);
  write_file(terms_file(partial), text + checksum(text));
}

Journal::Journal(const fs::path& partial)
    : seal_(seal_of(contents_of(terms_file(partial)))),
      file_(create_slices_file(partial)),
      thread_([this](const std::stop_token& stop) { flush_now_and_then(stop); }) {}

void Journal::add(const Range& slices, const std::array<Index, 3>& counts) {
  const auto age = std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() - start_);
  const std::string line =
      fmt::format("{} {} {} {} {} {} ", slices.begin, slices.end, age.count(), counts[0], counts[1], counts[2]);
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  pending_ += line + checksum(seal_ + line) + '\n';
}

void Journal::flush() {
  const std::scoped_lock turn(flushing_);
  std::unique_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);  // A second sync would succeed, though the data are lost.
  const std::string lines = std::exchange(pending_, {});
  lock.unlock();
  try {
    // One call covers the values, the headers and the names of any number of files.
    if (syncfs(file_.descriptor()) != 0) fail("cannot write {}: {}", file_.path().string(), last_error());
    file_.write(end_, lines);
    file_.sync();
    end_ += std::ssize(lines);
  } catch (...) {
    lock.lock();
    failure_ = std::current_exception();
    throw;
  }
}

void Journal::stop() {
  thread_ = {};
  if (failure_) std::rethrow_exception(failure_);
}

void Journal::flush_now_and_then(const std::stop_token& stop) {
  const bool is_ram = is_on_ram_disk(file_);  // Its sync is free.
  const std::chrono::milliseconds interval = is_ram ? std::chrono::milliseconds(10) : journal_interval;
  std::condition_variable_any timer;
  std::unique_lock lock(mutex_);
  while (!timer.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    if (pending_.empty()) continue;
    lock.unlock();
    try {
      flush();
    } catch (...) {
      return;  // `add` and `stop` report it.
    }
    lock.lock();
  }
}

}  // namespace raymill
