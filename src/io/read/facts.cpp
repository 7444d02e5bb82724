#include "io/read/facts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace raymill {
namespace {

Fact fact_of(std::string name, const StoredArray& array) {
  return {std::move(name),
          fmt::format("{} {}, {}", shape_text(array.source->shape()), name_of(array.source->type()), array.layout),
          array.origin};
}

Fact fact_of(std::string name, const FoundField& field, bool is_ignored) {
  if (field.frames) {
    Fact fact = fact_of(std::move(name), *field.frames);
    if (field.series.size() > 1) fact.value += fmt::format(", {} series", field.series.size());
    return fact;
  }
  if (field.level) return {std::move(name), fmt::format("{:g} everywhere", field.level->value), field.level->origin};
  if (is_ignored) return {std::move(name), "ignored, since the values are not counts", "--values"};
  return {std::move(name), "none", "not given"};
}

template <class T, class Spell>
Fact fact_of(std::string name, const std::optional<Found<T>>& found, Spell spell) {
  if (!found) return {std::move(name), "unknown", "not given"};
  return {std::move(name), spell(found->value), found->origin};
}

}  // namespace

std::string word_for(Values values) {
  constexpr std::array words{"counts", "transmission", "line-integrals"};
  return words.at(static_cast<std::size_t>(values));
}

std::vector<Fact> facts_of(const FoundScan& found) {
  const auto spell_angles = [](const std::vector<double>& angles) {
    const auto [least, most] = std::ranges::minmax(angles);
    const bool descends = angles.front() > angles.back();
    return fmt::format("{} from {:g} to {:g} degrees", angles.size(), (descends ? most : least) + 0.0,
                       (descends ? least : most) + 0.0);
  };
  std::vector<Fact> facts{
      {"format", found.format.value, found.format.origin},
      fact_of("projections", found.projections),
      fact_of("flats", found.flats, found.ignores_fields),
      fact_of("darks", found.darks, found.ignores_fields),
      fact_of("angles", found.angles, spell_angles),
      fact_of("pixel size", found.pixel_size, [](double size) { return fmt::format("{:g} um", size * 1000); }),
      fact_of("values", found.values, [](Values values) { return word_for(values); })};
  if (found.rotation) {
    facts.push_back(
        fact_of("rotation", found.rotation, [](Rotation turn) { return turn == Rotation::clockwise ? "cw" : "ccw"; }));
  }
  if (found.energy)
    facts.push_back(fact_of("energy", found.energy, [](double energy) { return fmt::format("{:g} keV", energy); }));
  if (found.distance)
    facts.push_back(fact_of("distance", found.distance, [](double length) { return fmt::format("{:g} mm", length); }));
  facts.insert(facts.end(), found.facts.begin(), found.facts.end());
  return facts;
}

}  // namespace raymill
