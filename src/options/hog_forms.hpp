// The forms that only HOG takes.
#pragma once

#include "options/forms.hpp"
#include "raymill/hog_jobs.hpp"

namespace raymill::form {

Form<HogPreset> hog_preset();
Form<HogEdges> hog_edges();
Form<HogColour> hog_colour();

}  // namespace raymill::form
