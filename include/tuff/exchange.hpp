// Trees as bytes, for files and for other processes.

#ifndef TUFF_EXCHANGE_HPP
#define TUFF_EXCHANGE_HPP

#include "context.hpp"

namespace tuff {

using Bytes = std::vector<std::uint8_t>;

/// Whether exported arrays carry all that their derivatives need, or their values alone.
enum class History : bool { drop, keep };

/// Evaluates the arrays of `tree`, and writes them in a versioned, checksummed form.
template <class Tree>
Bytes export_arrays(const Tree& tree, History history = History::keep) {
  const detail::Leaves found = detail::leaves(tree);
  const detail::Handles arrays(found, detail::context_for(found));
  return detail::take_blob<Bytes>(
      tuff_export(arrays.data(), arrays.size(), history == History::keep));
}

/// Reads what `export_arrays` wrote, whatever its form was, as a flat list.
inline std::vector<AnyArray> import_all(const Context& context, const Bytes& bytes) {
  std::uint64_t count = 0;
  check(tuff_import_count(bytes.data(), bytes.size(), &count));
  const std::vector<Handle> handles = detail::receive(count, [&](tuff_array* out) {
    return tuff_import(context.handle(), bytes.data(), bytes.size(), out, count);
  });
  return std::vector<AnyArray>(handles.begin(), handles.end());
}

/// The same as a tree. `form` gives the lengths of any vectors in it.
template <class Tree>
Tree import_arrays(const Context& context, const Bytes& bytes, const Tree& form = Tree()) {
  const std::vector<AnyArray> arrays = import_all(context, bytes);
  detail::Handles(arrays).matching(detail::leaves(form).size(), "import_arrays: the data");
  std::vector<Handle> handles;
  for (const AnyArray& array : arrays) handles.push_back(array.handle_in(0));
  return detail::rebuild(form, handles);
}

}  // namespace tuff

#endif
