// Replaces samples that are far brighter than their neighbours in the same view.
#pragma once

#include "core/view.hpp"
#include "correct/samples.hpp"

namespace raymill {

struct Zingers {
  float threshold = 0;  ///< In transmission, above the 3 x 3 median.
  Domain domain = Domain::transmission;
};

// `cleaned` gets the rows of `frames` from `first_row` on. Beyond `frames`, their edges repeat.
namespace cpu {
void remove_zingers(View3<const float> frames, Index first_row, Zingers zingers, View3<float> cleaned, Queue& queue);
}
namespace cuda {
void remove_zingers(View3<const float> frames, Index first_row, Zingers zingers, View3<float> cleaned, Queue& queue);
}

}  // namespace raymill
