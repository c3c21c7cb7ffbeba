// Arrays in the host's memory.

#include "check.hpp"

CASE(wrapped_memory_has_an_owner_until_it_is_unwrapped) {
  const auto elements = std::make_shared<std::vector<float>>(3, 2.f);
  const Float x = tuff::wrap_host(context, elements->data(), 3, elements);
  CHECK(elements.use_count() == 1 + (context.device().name == "cpu"));
  const Float total = sum(x);
  unwrap(x);
  CHECK(elements.use_count() == 1);
  elements->front() = 100;
  verify(total);
  CHECK_IS(total, 6);
  CHECK_THROWS(tuff::InvalidHandleError, x.to_vector());
}

CASE(a_view_shows_the_elements_and_outlives_their_array) {
  const auto view = [&] { return tuff::view_host(context.arange<float>(3) * 2); };
  if (context.device().name == "cpu") {
    const auto elements = view();
    CHECK(elements.get()[1] == 2 && elements.get()[2] == 4);
  } else {
    CHECK_THROWS(tuff::UnsupportedError, view());
  }
}
