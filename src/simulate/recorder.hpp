#pragma once

#include "io/dxchange_writer.hpp"
#include "raymill/run.hpp"
#include "simulate/detector.hpp"

namespace raymill {

/// Writes every dark, flat and projection, on all cores, and finishes the file. Each core holds 1 MB or one chunk.
void record_scan(const Detector& detector, const RowProjector& project, ScanSinks& sinks, const Control& control);

/// Fills `into` with the whole rows of one frame that are in `box`.
using RowFiller = std::function<void(const Box& box, const Array& into)>;

/// The same for projections alone.
void record_views(const RowFiller& fill, Sink& sink, const Control& control);

}  // namespace raymill
