// What the simulators share.
#pragma once

#include <string>
#include <string_view>

#include "core/sink.hpp"
#include "raymill/simulate.hpp"

namespace raymill {

/// `options` is a JSON object.
std::string simulation_provenance(std::string_view options);

void announce_simulation(const Sink& projections, const Control& control);

}  // namespace raymill
