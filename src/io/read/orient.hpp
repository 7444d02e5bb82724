// Brings stored arrays into the order (frame, row, column).
#pragma once

#include "io/stored_array.hpp"

namespace raymill {

/// A 2-D array is one sinogram. The user's `order` overrides the array's; the result holds the one that was used.
StoredArray as_projections(StoredArray array, std::optional<Order> order);

/// Flats or darks, as `what` says, for these projections. Refuses frames of another size.
StoredArray as_field(StoredArray array, const StoredArray& projections, std::string_view what);

}  // namespace raymill
