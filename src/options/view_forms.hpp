#pragma once

#include "options/forms.hpp"
#include "raymill/browse.hpp"

namespace raymill::form {

Form<Content> content();

}  // namespace raymill::form
