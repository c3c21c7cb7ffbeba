// Tuff for C++17: a header-only layer over the C ABI of tuff.h. Include this file, not its parts.
// docs/cpp.md is the manual, and tuff.h says what each operation computes.

#ifndef TUFF_HPP
#define TUFF_HPP

#include "tuff.h"

// <windows.h> defines these as macros, and they are functions here.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "tuff/arranging.hpp"
#include "tuff/array.hpp"
#include "tuff/capture.hpp"
#include "tuff/context.hpp"
#include "tuff/control.hpp"
#include "tuff/convolution.hpp"
#include "tuff/custom.hpp"
#include "tuff/derivative.hpp"
#include "tuff/encoding.hpp"
#include "tuff/error.hpp"
#include "tuff/exchange.hpp"
#include "tuff/frozen.hpp"
#include "tuff/geometry.hpp"
#include "tuff/handle.hpp"
#include "tuff/indexing.hpp"
#include "tuff/inspect.hpp"
#include "tuff/linalg.hpp"
#include "tuff/math.hpp"
#include "tuff/mesh.hpp"
#include "tuff/minimize.hpp"
#include "tuff/optimizer.hpp"
#include "tuff/products.hpp"
#include "tuff/program.hpp"
#include "tuff/random.hpp"
#include "tuff/reduction.hpp"
#include "tuff/sampled.hpp"
#include "tuff/shape.hpp"
#include "tuff/solvers.hpp"
#include "tuff/sorting.hpp"
#include "tuff/statistics.hpp"
#include "tuff/stored.hpp"
#include "tuff/texture.hpp"
#include "tuff/tree.hpp"
#include "tuff/vec.hpp"
#include "tuff/wrap.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")

#endif
