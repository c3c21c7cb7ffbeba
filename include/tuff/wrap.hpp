// Arrays in memory that is not Tuff's.

#ifndef TUFF_WRAP_HPP
#define TUFF_WRAP_HPP

#include "context.hpp"

namespace tuff {

/// Whatever keeps lent memory or a lent device alive. Tuff drops its copy when it is done with
/// that, so a deleter serves as a release callback.
using Owner = std::shared_ptr<const void>;

/// An array of rank 1 that reads the elements where they are, with no copy. They must stay as they
/// are until Tuff drops `owner`, or until `unwrap`. A device other than the CPU copies them.
template <class T>
Array<T> wrap_host(const Context& context, const T* elements, std::uint64_t count,
                   Owner owner = nullptr) {
  return Array<T>(Handle(tuff_wrap_host(context.handle(), dtype_of<T>, elements, count,
                                        new Owner(std::move(owner)), detail::destroy<Owner>)));
}

/// Ends Tuff's use of the memory that `wrapped` reads, and makes it and its copies stale. What was
/// computed from it keeps its values and derivatives, through a copy if need be.
inline void unwrap(const AnyArray& wrapped) { check(tuff_unwrap(wrapped.handle_in(0).get())); }

/// Computes an array on the CPU, and points to its elements where they are, row-major, with no
/// copy. They last as long as the pointer, whatever becomes of the array or its context.
template <class T>
std::shared_ptr<const T> view_host(const Array<T>& array) {
  tuff_host_view view{};
  view.size = sizeof view;
  check(tuff_view_host(array.handle(), &view));
  return {static_cast<const T*>(view.data), [view](const T*) { view.release(view.payload); }};
}

/// Computes an array and waits for it. Throws what reading it would, and copies nothing.
inline void verify(const AnyArray& array) {
  if (!array.is_constant()) check(tuff_verify(array.handle()));
}

}  // namespace tuff

#endif
