// Options that several jobs' tables share.
#pragma once

#include "raymill/options.hpp"

namespace raymill {

Options joined(std::initializer_list<Options> groups);

Option center_option(ReconJob& job);
Option precision_option(Precision& precision);
Option dry_run_option(bool& dry_run);
Options run_options(RunOptions& run);
Options raw_options(RawOptions& raw);

Options options_of(StepOptions& steps);
Options parallel_options(ParallelOptions& parallel);
Options cone_options(ConeOptions& cone);

}  // namespace raymill
