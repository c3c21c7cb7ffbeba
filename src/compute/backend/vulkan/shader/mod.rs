//! SPIR-V, written directly. Nothing here calls the driver.

mod arguments;
mod arithmetic;
mod control;
mod cooperative;
mod crowding;
pub mod dense;
pub mod drain;
mod floats;
pub mod kernel;
pub mod matmul;
mod module;
mod place;
mod products;
mod profile;
mod quad;
pub mod ray_query;
mod rays;
pub mod scan;
pub mod scatter;
pub mod sort;
mod subgroup;
pub mod tally;
mod tiling;
mod value;
mod variant;
mod views;
pub mod windows;

pub use arguments::{
    Arguments, Binding, Inputs, MAX_ARGUMENT_BYTES, Number, SEAL_ARGUMENT, Source,
};
pub use arithmetic::native;
pub use floats::has_legacy_product;
pub use module::{Module, Shader, needs_full_subgroups};
pub use profile::Profile;
pub use tiling::Tiling;
pub use value::bits_type;
pub use variant::{BUFFER_SET, Variant, has_bit};
