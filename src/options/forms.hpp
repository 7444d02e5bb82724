// The forms that options' values take as text.
#pragma once

#include <vector>

#include "raymill/options.hpp"

namespace raymill {

/// `parse` holds the range check. It rejects without naming the option, which its caller adds.
template <class T>
struct Form {
  std::string hint;
  std::function<T(std::string_view)> parse;
  std::function<std::string(const T&)> print;
  Option::Kind kind = Option::Kind::text;
};

namespace form {

Form<bool> flag();
Form<bool> on_off();
Form<Index> integer(Index least, Index most);
Form<double> number(double least, double most);
Form<double> column();
Form<Index> bytes();
Form<double> millimetres();  ///< Needs a unit.
Form<double> length();       ///< A bare number is millimetres.
Form<double> position();     ///< Likewise, of either sign.
Form<double> degrees(double least, double most);
Form<std::string> text(std::string hint);
Form<Range> index_range();
Form<ValueRange> value_range();
Form<AngleSpan> angle_span();
Form<Angles> angles();
Form<std::filesystem::path> path(std::string hint);
Form<std::string> device_list();
Form<Method> method();
Form<Filter> filter();
Form<Padding> padding();
Form<Precision> precision();
Form<Values> values();
Form<Order> order();
Form<Stripes> stripes();
Form<Choice> choice();
Form<Densities> densities();
Form<Hardware> hardware();
Form<DataType> data_type(const std::vector<DataType>& types);

}  // namespace form
}  // namespace raymill
