// One step of Adam on a texture, as bytes. An engine would get these from its asset pipeline, in
// any of Tuff's languages, and have none of this code.

#ifndef HOST_RENDERER_STEP_HPP
#define HOST_RENDERER_STEP_HPP

#include <tuff.hpp>

/// The function takes the layers of the G-buffer, the texels, their two moments, the rate and the
/// number of the step. It gives the next texels and moments, the texels again, and the loss.
tuff::Bytes export_step(std::uint64_t side, std::uint64_t texture_side);

#endif
