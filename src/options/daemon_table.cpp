// The options of `serve` and `jobs`, and the one by which a job avoids the daemon.
#include <limits>

#include "options/bind.hpp"
#include "raymill/daemon.hpp"

namespace raymill {

Options options_of(ServeOptions& serve) {
  WatchOptions& watch = serve.watch;
  return {
      option("watch", watch.folder, form::path("DIR"), "Reconstruct each scan in this folder once it is whole."),
      option("config", watch.config, form::path("FILE.toml"), "The options of recon for watched scans."),
      option("output", watch.output, form::path("PATH"),
             "Where their volumes go, with {name} for the scan's name. Default: the config's output."),
      option("match", watch.match, form::text("PATTERN"), "Watch only names that fit this, such as '*_master.h5'."),
      option("views", watch.views, form::integer(1, 1 << 22),
             "The projections to wait for. Needed where neither a scan nor the config says how many there are."),
      option("settle", watch.settle, form::number(0, 3600), "Seconds for which a scan's files must stay unchanged."),
      option("warm", serve.warm, form::device_list(), "The devices to open at once. Each job still chooses its own."),
      option("idle", serve.idle, form::number(0, 1e6),
             "Seconds without a job, after which an exclusive GPU, or memory beyond --idle-memory, is given back."),
      option("idle-memory", serve.idle_memory, form::bytes(), "Host and GPU memory that an idle daemon may keep."),
      option("keep-gpus", serve.keep_gpus, form::flag(), "Hold exclusive GPUs from the start, even when idle."),
      option("queue", serve.queue, form::integer(1, 1000), "The most jobs that may wait."),
  };
}

Options options_of(JobsOptions& jobs) {
  const Form<Index> number = form::integer(1, std::numeric_limits<int>::max());
  return {
      option("cancel", jobs.cancel, number, "Cancel the job with this number."),
      option("follow", jobs.follow, number, "Wait for the job with this number, and show what it printed."),
      option("json", jobs.json, form::flag(), "Print the daemon's own answer."),
  };
}

Options options_of(DaemonUse& use) {
  return {option("no-daemon", use.no_daemon, form::flag(), "Run in this process, even while raymill serve runs.")};
}

}  // namespace raymill
