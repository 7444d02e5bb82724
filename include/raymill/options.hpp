// Jobs as lists of named options. Flags, TOML keys, stored JSON and the reference page all come from these lists.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "raymill/center.hpp"
#include "raymill/demo.hpp"
#include "raymill/recon.hpp"
#include "raymill/rtk.hpp"
#include "raymill/simulate.hpp"

namespace raymill {

/// One member of a job, read and written as text. It refers to the job, which must outlive it.
struct Option {
  /// What the printed value is. A `flag` needs no value on a command line. A `list` has commas.
  enum class Kind : std::uint8_t { text, number, flag, list };

  std::string name;  ///< Such as `pixel-size`.
  std::string hint;  ///< The form of the value, such as `A:B`.
  std::string help;
  Kind kind = Kind::text;

  /// Throws an `InputError` that names the option, if the text is malformed or out of range.
  std::function<void(std::string_view)> parse;

  /// Text that parses to the present value; nothing if the option is unset.
  std::function<std::optional<std::string>()> print;

  /// The value itself if it names a file or folder, else null.
  std::function<std::filesystem::path*()> path;
};

using Options = std::vector<Option>;

/// How a front end presents a job.
struct Presentation {
  std::filesystem::path config;
  std::filesystem::path report;
  bool quiet = false;
  bool verbose = false;
};

Options options_of(ScanOptions& scan);
Options options_of(ReconJob& job);
Options options_of(CenterJob& job);
Options options_of(ParallelSimulation& job);
Options options_of(RtkFdkJob& job);
Options options_of(ConeSimulation& job);
Options options_of(DemoJob& job);
Options options_of(Presentation& presentation);
Options rtk_options_of(Presentation& presentation);  ///< With RTK's `--verbose`, and its kind of config file.

/// Ignores letter case and takes `_` for `-`. An unknown name is an `InputError` that suggests a near one.
const Option& find_option(const Options& options, std::string_view name);

/// Sets the options that a TOML file names. Its relative paths start from its own folder.
void load_config(const std::filesystem::path& file, const Options& options);

/// Throws an `InputError` for a value that its option would refuse as text. Input and output may be unset.
void validate(const ReconJob& job);
void validate(const CenterJob& job);
void validate(const RtkFdkJob& job);
void validate(const ParallelSimulation& job);
void validate(const ConeSimulation& job);

/// A JSON object of the options that are set. Bytes of a file name that are not UTF-8 become U+FFFD.
std::string to_json(const ReconJob& job);
std::string to_json(const ParallelSimulation& job);
std::string to_json(const ConeSimulation& job);

ReconJob with_absolute_paths(ReconJob job);

/// The word that the option takes.
std::string_view name_of(Method method);
std::string_view name_of(Filter filter);
std::string_view name_of(Padding padding);
std::string_view name_of(Precision precision);
std::string_view name_of(Values values);
std::string_view name_of(Order order);
std::string_view name_of(Choice choice);
std::string_view name_of(Densities densities);
std::string_view name_of(Hardware hardware);

}  // namespace raymill
