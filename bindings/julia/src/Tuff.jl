"""
Array programs, differentiated to any order and fused into kernels for Vulkan or the CPU.

Start with [`Tuff.derivative`](@ref), [`Tuff.gradient`](@ref) and [`TuffArray`](@ref).
"""
module Tuff

# The library does the heavy work, so latency matters here more than throughput.
Base.Experimental.@compiler_options optimize=1 max_methods=1

using Base.ScopedValues: ScopedValue, with
import Libdl, LinearAlgebra, Random, Serialization

export TuffArray, TuffVector, TuffMatrix, TuffError

include("library.jl")
include("C.jl")
include("errors.jl")
include("contexts.jl")
include("handles.jl")
include("values.jl")
include("structures.jl")
include("lifetimes.jl")
include("arithmetic.jl")
include("rounding.jl")
include("inputs.jl")
include("promotion.jl")
include("elementary.jl")
include("floats.jl")
include("complex.jl")
include("ranges.jl")
include("arrays.jl")
include("broadcast.jl")
include("shapes.jl")
include("packing.jl")
include("indexing.jl")
include("reductions.jl")
include("sorting.jl")
include("small_matrices.jl")
include("products.jl")
include("contractions.jl")
include("padding.jl")
include("diagonals.jl")
include("statistics.jl")
include("sampled.jl")
include("factorizations.jl")
include("convolutions.jl")
include("random.jl")
include("variables.jl")
include("ties.jl")
include("derivatives.jl")
include("jacobians.jl")
include("in_place.jl")
include("control.jl")
include("programs.jl")
include("solvers.jl")
include("callbacks.jl")
include("reads.jl")
include("host_state.jl")
include("frozen.jl")
include("json.jl")
include("stored.jl")
include("serialization.jl")
include("textures.jl")
include("encodings.jl")
include("meshes.jl")
include("optimizers.jl")
include("minimize.jl")
include("inspection.jl")
include("wrapping.jl")
include("vulkan.jl")

# These take any function, so one compilation, which takes seconds, serves every program.
precompile(hessian, (Any, Any))
precompile(trace, (Recording, Vector{Any}, Any, Vector{Any}, Layout, Ptr{UInt64}, Ptr{UInt64}, Ptr{UInt64}))

function __init__()
    PROCESS[] = Base.rand(Random.RandomDevice(), UInt64)
    Base.Experimental.register_error_hint(TypeError) do io, error
        is_branch_on_lanes(error) && print(io, "\n", BRANCH_ON_LANES)
    end
end

end
