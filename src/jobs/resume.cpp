#include "jobs/resume.hpp"

#include <sstream>

#include "core/fail.hpp"
#include "io/write/preview.hpp"
#include "jobs/ranks_share.hpp"
#include "jobs/resume_terms.hpp"
#include "raymill/many.hpp"

namespace raymill {
namespace {

class Interrupted final : public Cancelled {
 public:
  explicit Interrupted(const std::string& advice) : message_("cancelled" + advice) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  Error message_;  // Unlike a string, it is copied without throwing.
};

class WrittenVolume final : public Source {
 public:
  explicit WrittenVolume(const VolumeSink& volume) : volume_(volume) {}

  [[nodiscard]] Shape shape() const override { return volume_.shape(); }
  [[nodiscard]] DataType type() const override { return volume_.type(); }
  void read(const Box& box, const Array& into) const override { volume_.read(box, into); }

 private:
  const VolumeSink& volume_;
};

std::string key_of(std::string_view term) { return fmt::format("{}{}", settled_mark, term); }

[[noreturn]] void refuse(const std::filesystem::path& partial, std::string_view cause) {
  reject("cannot resume {}: {}. To start again, give --overwrite without --resume", partial.string(), cause);
}

void reject_if_there(const std::filesystem::path& output) {
  const Destination destination = volume_destination(output);
  const bool is_there = destination.is_leftover ? !files_to_replace(destination, true).empty() : is_whole(destination);
  if (is_there) {
    reject("{} exists, and is not the whole output of this input and these options; give --overwrite to replace it",
           output.string());
  }
}

/// Tidies up after the run that made the volume. The command line knows the message by its end, and takes it as
/// success.
[[noreturn]] void end_as_whole(const ReconJob& job) {
  if (!job.dry_run) Staging::tidy_after(volume_destination(job.output));
  if (!job.dry_run && !job.preview.empty()) {
    const Destination preview = file_destination(job.preview, 0);
    Staging::tidy_after(preview);
    if (!is_whole(preview)) {
      reject("{} is whole, but {} is missing; give --overwrite to make both again", job.output.string(),
             job.preview.string());
    }
  }
  throw AlreadyWhole(fmt::format("{} is already whole; skipped", job.output.string()));
}

[[noreturn]] void rethrow_with(const std::exception_ptr& failure, const std::string& advice) {
  try {
    std::rethrow_exception(failure);
  } catch (const Cancelled&) {
    throw Interrupted(advice);
  } catch (const InputError& error) {
    throw InputError(error.what() + advice);
  } catch (const std::bad_alloc&) {
    throw Error("out of host memory; set a lower --memory" + advice);
  } catch (const std::exception& error) {
    throw Error(error.what() + advice);
  }
}

}  // namespace

void Sitting::look_back(const Scan& scan, const ReconJob& job) {
  if (job.output.empty()) return;
  partial_ = partial_path(volume_destination(job.output));
  if (!leads()) return;
  terms_ = identity_of(scan, job);
  History history = read_journal(partial_);
  if (!job.run.resume) {
    if (job.run.overwrite || !history.is_worth_keeping()) return;
    reject("{} holds the work of an unfinished job; give --resume to continue it, or --overwrite to discard it",
           partial_.string());
  }
  if (history.is_foreign) refuse(partial_, "another version of raymill wrote it");
  const bool has_only_to_move = was_publishing(partial_) && !history.terms.empty();
  if (history.records.empty() && !has_only_to_move) {
    if (job.run.overwrite) return;
    if (is_made_by(terms_, volume_destination(job.output))) end_as_whole(job);
    std::error_code absent;
    if (!std::filesystem::exists(partial_, absent)) reject_if_there(job.output);
    return;
  }
  if (const std::string changes = differences(history.terms, terms_); !changes.empty()) refuse(partial_, changes);
  if (has_only_to_move) end_as_whole(job);
  terms_ = history.terms;
  earlier_ = std::move(history);
}

bool Sitting::must_find(std::string_view term) const { return leads() && !terms_.contains(key_of(term)); }

std::string Sitting::settle(std::string_view term, const std::function<std::string()>& find) {
  if (must_find(term)) terms_.emplace(key_of(term), find());
  return cluster_.meet(terms_[key_of(term)]).front();
}

double Sitting::settle_center(CenterEstimate& own) {
  const auto own_turn = [&] {
    return fmt::format("a roll of {} degrees{}", own.roll.value_or(0), own.reversed ? " and a reversed rotation" : "");
  };
  if (const std::string first = settle("turn", own_turn); first != own_turn()) {
    reject("the job began with {}, and this machine finds {}; start again with --center and --roll", first, own_turn());
  }
  std::istringstream(settle("center", [&] { return fmt::format("{}", own.column); })) >> own.column;
  double slope = 0;
  std::istringstream(settle("slope", [&] { return fmt::format("{}", own.slope.value_or(0)); })) >> slope;
  own.slope = slope != 0 ? std::optional(slope) : std::nullopt;
  return own.column;
}

Assignment Sitting::assignment(Index slices) {
  std::vector<Range> done(earlier_.records.size());
  std::ranges::transform(earlier_.records, done.begin(), &Record::slices);
  return {.items = share_of_slices(cluster_, slices, done)};
}

PassResult Sitting::write(const ReconJob& job, const VolumeInfo& volume, Assignment assignment, Runner& runner,
                          const Fill& fill) {
  VolumeInfo marked = volume;
  const std::string fingerprint = settle("fingerprint", [&] {
    return partial_.empty() ? "" : fingerprint_of(terms_, volume_destination(job.output, volume).files.size());
  });
  if (!fingerprint.empty()) marked.provenance.insert(1, fmt::format(R"("fingerprint":"{}",)", fingerprint));
  if (leads()) open_first(job, marked);
  cluster_.meet({});
  if (!leads()) {
    open(job, marked, Entry::guest);
    journal_.emplace(partial_);
  }
  if (journal_) {
    assignment.on_written = [this](const Range& slices, const Counts& counts) {
      journal_->add(slices, {counts.repaired_samples, counts.clipped_samples, counts.clipped_voxels});
    };
  }
  PassResult result = fill(*sink_, assignment);
  if (!leads()) {
    volume_->close();
    journal_->stop();
    journal_->flush();
    journal_.reset();
    sink_.reset();
  }
  pool_results(cluster_, result);
  if (!leads()) return result;
  if (journal_) {
    result.counts = result.counts + adopt_others(runner);
    journal_->stop();
    journal_.reset();  // NFS cannot remove a folder with an open file.
  }
  runner.clock().time("finish", 1, 0, [&] { sink_->finish(); });
  return result;
}

void Sitting::open(const ReconJob& job, const VolumeInfo& volume, Entry entry) {
  std::unique_ptr<VolumeSink> files = open_volume(job.output, volume, job.run.overwrite, entry);
  volume_ = files.get();
  sink_ = std::move(files);
  if (leads() && !job.preview.empty()) sink_ = with_preview(std::move(sink_), volume, job.preview, job.run.overwrite);
  watch_ = {};
}

void Sitting::open_first(const ReconJob& job, const VolumeInfo& volume) {
  const bool resumes = !earlier_.records.empty();
  open(job, volume, resumes ? Entry::resume : Entry::fresh);
  if (partial_.empty()) return;
  if (resumes) {
    const History now = read_journal(partial_);
    if (now.terms != terms_ || now.slices() != earlier_.slices()) {
      fail("another job wrote to {} while this one started", partial_.string());
    }
    try {
      for (const Record& record : earlier_.records) volume_->require_files(record.slices);
    } catch (const InputError& error) {
      earlier_ = {};
      sink_.reset();
      refuse(partial_, error.what());
    }
  } else {
    begin_journal(partial_, terms_);
  }
  journal_.emplace(partial_);
  if (seat().size > 1) journal_->flush();  // Other machines must see the headers, and cannot make them safe.
}

Counts Sitting::adopt_others(Runner& runner) {
  Counts counts;
  const bool needs_values = sink_.get() != volume_ || volume_->needs_values();
  for (const Record& record : seat().size > 1 ? read_journal(partial_).records : earlier_.records) {
    if (record.writer == journal_->name()) continue;
    counts = counts + Counts{record.counts[0], record.counts[1], record.counts[2]};
    volume_->adopt(record.slices, needs_values);
    if (!needs_values) continue;
    runner.scan(WrittenVolume(*volume_), volume_->box_of(record.slices), "reading back",
                [&](const Box& piece, const ConstArray& values) { sink_->write(piece, values); });
  }
  return counts;
}

void Sitting::give_up() {
  try {
    // A short job is about to be removed, so it does not wait for the disk.
    if (journal_ && (slices_done() > 0 || watch_.seconds() >= double(journal_interval.count()))) journal_->flush();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what was recorded before still holds.
  }
  journal_.reset();
  if (!leads()) sink_.reset();
  const std::exception_ptr failure = cluster_.abandon(std::current_exception());
  const std::string advice = keep_if_worthwhile();
  sink_.reset();
  if (advice.empty()) std::rethrow_exception(failure);
  rethrow_with(failure, advice);
}

std::string Sitting::keep_if_worthwhile() {
  if (!sink_ || partial_.empty()) return {};
  const History history = read_journal(partial_);
  // A rank that is silent may still be writing.
  if (!cluster_.is_lost() && !history.is_worth_keeping() && (slices_done() == 0 || history.records.empty())) return {};
  volume_->staging().keep();
  return fmt::format("; {} keeps {} of {} slices, and --resume continues from there", partial_.string(),
                     history.slices(), sink_->shape()[0]);
}

}  // namespace raymill
