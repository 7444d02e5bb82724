// The forms that only registration takes.
#pragma once

#include "options/forms.hpp"
#include "raymill/registration.hpp"

namespace raymill::form {

Form<Recipe> recipe();
Form<FrameKernel> frame_kernel();
Form<Descan> descan();
Form<FrameScene> frame_scene();

}  // namespace raymill::form
