// NXtomo's keys, which sort one stack into projections, flats and darks.
#pragma once

#include "io/read/found_scan.hpp"

namespace raymill {

/// Frame numbers by kind.
struct ImageKeys {
  std::string origin;
  Index frames = 0;
  Index unused = 0;
  std::vector<Index> projections;
  std::vector<Index> flats;
  std::vector<Index> darks;
  std::vector<FlatSeries> series;
};

/// `frames` is the whole stack, from `as_projections`.
ImageKeys read_image_keys(const StoredArray& keys, const StoredArray& frames);
StoredArray keyed_projections(const StoredArray& frames, const ImageKeys& keys);
FoundField keyed_field(const StoredArray& frames, const ImageKeys& keys, Field field);

}  // namespace raymill
