// Exported functions.

#include "check.hpp"

using namespace tuff;

namespace {

struct Line {
  Double slope, offset;
  TUFF_FIELDS(slope, offset)
};

}  // namespace

CASE(an_exported_function_is_called_mapped_and_differentiated) {
  const Double weights = context.array<double>({1, 2, 3});
  const auto fit = [&](const Line& line, const Double& x) {
    return std::pair(sum(weights * (line.slope * x * x + line.offset)), Int(7));
  };
  const Bytes bytes = export_function(context, fit, Line{0, 0}, weights);

  const Context other("cpu");
  const auto imported = import_function<std::pair<Double, Int>(Line, Double)>(other, bytes);
  CHECK(imported.inputs().size() == 3 && imported.inputs()[2].shape == Shape{3});
  CHECK(imported.outputs().size() == 2 && imported.outputs()[1].dtype == TUFF_I32);
  CHECK(contains(imported.structure(), R"([{"tuple": ["array", "array"]}, "array"])"));

  const Double rows = variable(other.array<double>({1, 1, 1, 1, 0, 2}, {2, 3}));
  const Double sums = vmap([&](const Double& x) { return imported({2, 1}, x).first; }, rows);
  CHECK_IS(sums, 18, 32);
  CHECK_IS(grad(sum(sums), rows), 4, 8, 12, 4, 0, 24);

  const auto untyped = import_function(context, imported.to_bytes());
  const std::vector<AnyArray> results = untyped({Double(1), Double(0), weights});
  CHECK_IS(results[0], 36);
  CHECK_IS(results[1], 7);
}

CASE(an_exported_function_refuses_misuse) {
  const Double x = context.array<double>({1, 2});
  const Bytes bytes = export_function(context, [](const Double& v) { return 2 * v; }, x);
  CHECK_THROWS(ShapeError, import_function<Double(Double)>(context, bytes)(1));
  CHECK_THROWS(ShapeError, import_function<Line(Double)>(context, bytes)(x));
  CHECK_THROWS(FormatError, import_function(context, export_arrays(x)));
  const auto failing = [](const Double&) -> Double { throw std::domain_error("no"); };
  CHECK_THROWS(std::domain_error, export_function(context, failing, x));
}
