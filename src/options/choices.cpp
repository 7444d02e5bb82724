// Forms that are one word from a list.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/hog_words.hpp"
#include "options/forms.hpp"
#include "options/hog_forms.hpp"
#include "options/registration_forms.hpp"
#include "options/view_forms.hpp"
#include "options/words.hpp"

namespace raymill {
namespace {

template <std::size_t Count>
using Names = std::array<std::string_view, Count>;

// In the order of the enumerators.
constexpr Names<3> method_names{"auto", "fourier", "direct"};
constexpr Names<7> filter_names{"ramp", "shepp-logan", "cosine", "hann", "hamming", "parzen", "none"};
constexpr Names<2> padding_names{"edge", "zero"};
constexpr Names<2> precision_names{"default", "high"};
constexpr Names<3> values_names{"counts", "transmission", "line-integrals"};
constexpr Names<2> order_names{"projections", "sinograms"};
constexpr Names<5> stripes_names{"none", "vo", "sorting", "wavelet", "double-flat"};
constexpr Names<3> choice_names{"auto", "on", "off"};
constexpr Names<3> content_names{"auto", "scan", "volume"};
constexpr Names<2> densities_names{"contrast", "rtk"};
constexpr Names<3> recipe_names{"precise", "fast", "plain"};
constexpr Names<4> kernel_names{"none", "gaussian", "gradient", "gradient-magnitude"};
constexpr Names<3> descan_names{"none", "mean", "plane"};
constexpr Names<4> scene_names{"texture", "smooth", "disc", "spots"};
constexpr Names<4> flag_names{"good", "blank", "no-match", "too-far"};
constexpr Names<2> hardware_names{"cpu", "cuda"};

template <class Enum, std::size_t Count>
std::string_view name_in(const Names<Count>& names, Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < Count ? names[index] : "?";
}

std::size_t position_of(std::string_view text, const std::vector<std::string_view>& names) {
  const auto found = std::ranges::find(names, folded(text));
  if (found == names.end()) reject("'{}' is not one of {}", text, fmt::join(names, ", "));
  return found - names.begin();
}

template <class Enum>
Form<Enum> one_of(const std::vector<Enum>& values) {
  std::vector<std::string_view> names(values.size());
  std::ranges::transform(values, names.begin(), [](Enum value) { return name_of(value); });
  return {fmt::format("{}", fmt::join(names, "|")),
          [=](std::string_view text) { return values[position_of(text, names)]; },
          [](Enum value) { return std::string(name_of(value)); }};
}

template <class Enum>
Form<Enum> one_of_first(std::size_t count) {
  std::vector<Enum> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<Enum>(i);
  return one_of(values);
}

bool parse_truth(std::string_view text) {
  return position_of(text, {"true", "false", "on", "off", "yes", "no", "1", "0"}) % 2 == 0;
}

}  // namespace

std::string_view name_of(Method method) { return name_in(method_names, method); }
std::string_view name_of(Filter filter) { return name_in(filter_names, filter); }
std::string_view name_of(Padding padding) { return name_in(padding_names, padding); }
std::string_view name_of(Precision precision) { return name_in(precision_names, precision); }
std::string_view name_of(Values values) { return name_in(values_names, values); }
std::string_view name_of(Order order) { return name_in(order_names, order); }
std::string_view name_of(Stripes stripes) { return name_in(stripes_names, stripes); }
std::string_view name_of(Choice choice) { return name_in(choice_names, choice); }
std::string_view name_of(Content content) { return name_in(content_names, content); }
std::string_view name_of(Densities densities) { return name_in(densities_names, densities); }
std::string_view name_of(Recipe recipe) { return name_in(recipe_names, recipe); }
std::string_view name_of(FrameKernel kernel) { return name_in(kernel_names, kernel); }
std::string_view name_of(Descan descan) { return name_in(descan_names, descan); }
std::string_view name_of(FrameScene scene) { return name_in(scene_names, scene); }
std::string_view name_of(ShiftFlag flag) { return name_in(flag_names, flag); }
std::string_view name_of(HogPreset preset) { return name_in(hog::preset_words, preset); }
std::string_view name_of(HogEdges edges) { return name_in(hog::edges_words, edges); }
std::string_view name_of(HogColour colour) { return name_in(hog::colour_words, colour); }
std::string_view name_of(Hardware hardware) { return name_in(hardware_names, hardware); }

namespace form {

Form<Method> method() { return one_of_first<Method>(method_names.size()); }
Form<Filter> filter() { return one_of_first<Filter>(filter_names.size()); }
Form<Padding> padding() { return one_of_first<Padding>(padding_names.size()); }
Form<Precision> precision() { return one_of_first<Precision>(precision_names.size()); }
Form<Values> values() { return one_of_first<Values>(values_names.size()); }
Form<Order> order() { return one_of_first<Order>(order_names.size()); }
Form<Stripes> stripes() { return one_of_first<Stripes>(stripes_names.size()); }
Form<Choice> choice() { return one_of_first<Choice>(choice_names.size()); }
Form<Content> content() { return one_of_first<Content>(content_names.size()); }
Form<Densities> densities() { return one_of_first<Densities>(densities_names.size()); }
Form<Recipe> recipe() { return one_of_first<Recipe>(recipe_names.size()); }
Form<FrameKernel> frame_kernel() { return one_of_first<FrameKernel>(kernel_names.size()); }
Form<Descan> descan() { return one_of_first<Descan>(descan_names.size()); }
Form<FrameScene> frame_scene() { return one_of_first<FrameScene>(scene_names.size()); }
Form<HogPreset> hog_preset() { return one_of_first<HogPreset>(hog::preset_words.size()); }
Form<HogEdges> hog_edges() { return one_of_first<HogEdges>(hog::edges_words.size()); }
Form<HogColour> hog_colour() { return one_of_first<HogColour>(hog::colour_words.size()); }
Form<Hardware> hardware() { return one_of_first<Hardware>(hardware_names.size()); }
Form<DataType> data_type(const std::vector<DataType>& types) { return one_of(types); }

Form<bool> flag() {
  return {"", parse_truth, [](bool value) { return value ? "true" : "false"; }, Option::Kind::flag};
}

Form<bool> on_off() {
  return {"on|off", parse_truth, [](bool value) { return value ? "on" : "off"; }};
}

}  // namespace form
}  // namespace raymill
