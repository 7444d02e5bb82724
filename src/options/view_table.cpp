// The viewer's options: a reconstruction's, but for those that replace or continue an output.
#include <algorithm>

#include "options/bind.hpp"
#include "options/lists.hpp"
#include "options/tables.hpp"
#include "options/view_forms.hpp"

namespace raymill {

Options options_of(ViewJob& job) {
  Options shared = options_of(job.recon);
  constexpr std::array<std::string_view, 5> unused{"output", "overwrite", "resume", "preview", "dry-run"};
  std::erase_if(shared, [&](const Option& option) { return std::ranges::count(unused, option.name) > 0; });
  shared.front().help = "A scan, a volume, or the shifts that register wrote.";
  const Options own{
      option("as", job.content, form::content(), "What the input is, where its metadata do not tell."),
      option("port", job.port, form::integer(0, 65535), "The port on 127.0.0.1; 0 takes any that is free."),
      option("allow", job.allowed, form::list("DIR,...", form::path("DIR"), 64),
             "Folders to read and write in, besides those of the input, the output and other named files."),
      option("output", job.recon.output, form::path("PATH"),
             "The volume that the page offers to write. Default: NAME_rec.h5 in the input's folder."),
  };
  shared.insert(shared.begin() + 1, own.begin(), own.end());
  return shared;
}

}  // namespace raymill
