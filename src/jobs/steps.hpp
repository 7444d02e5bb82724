// Settles a job's preprocessing from its scan and options.
#pragma once

#include "correct/preprocessor.hpp"
#include "engine/runner.hpp"
#include "io/scan.hpp"

namespace raymill {

/// What a job has found, chosen or wants to warn of.
struct Notes {
  std::vector<Fact> facts;
  std::vector<std::string> warnings;
};

/// Replaces any fact of the same name.
void set_fact(std::vector<Fact>& facts, const Fact& fact);

/// Checks the options and reads nothing. The result lacks its flats and darks.
Preprocessing plan_steps(const Scan& scan, const ReconJob& job, const Binning& binning, Notes& notes);

/// The early pass that adds the flats and darks that these binned rows need.
void find_flats(Runner& runner, const Scan& scan, const Range& rows, Preprocessing& steps);

/// The same, but it does not mind if all their pixels are dead.
void average_flats(Runner& runner, const Scan& scan, const Range& rows, Preprocessing& steps);

}  // namespace raymill
