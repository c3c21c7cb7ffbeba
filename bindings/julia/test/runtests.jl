# `julia runtests.jl NAME...` runs only the named files. TUFF_TEST_DEVICES narrows the devices.
module TuffTests

# Each test runs once or twice, so compiling it would take longer than interpreting it.
Base.Experimental.@compiler_options compile=min optimize=0 infer=false

# `Pkg.test` hides Statistics unless a registry lists it.
"@stdlib" in LOAD_PATH || push!(LOAD_PATH, "@stdlib")

using Distributed, LinearAlgebra, Random, Serialization, SparseArrays, Statistics, Test, Tuff
using Tuff: Traced, derivative, gradient, hessian, jacobian, value

const DEVICES = split(get(ENV, "TUFF_TEST_DEVICES", "cpu,vulkan"), ',')
const CONTEXTS = Tuff.Context.(DEVICES)
const ROOT = normpath(@__DIR__, "..", "..", "..")

"Runs the tests in `f` on each device."
function on_devices(f, name)
    @testset "$name ($device)" for (device, context) in zip(DEVICES, CONTEXTS)
        Tuff.with_context(f, context)
    end
end

"Whether `f()` throws a `TuffError` with `cause`, whose message holds `words`."
function fails(f, cause::Symbol, words="")
    try
        f()
        return false
    catch error
        error isa TuffError && error.cause == cause && occursin(words, error.message) || rethrow()
        return true
    end
end

"Whether `x` reads as `expected`, with its element type and size."
function same(x, expected)
    read = value(x)
    return eltype(read) == eltype(expected) && size(read) == size(expected) && isequal(read, expected)
end

"Whether `f` gives on the device what it gives on the host."
agrees(f, data...) = same(f(map(TuffArray, data)...), f(data...))
is_close(f, data...) = (read = value(f(map(TuffArray, data)...)); size(read) == size(f(data...)) && read ≈ f(data...))

"The slope of `f` at `x`, by finite differences."
central_slope(f, x) = (f(x + 1e-6) - f(x - 1e-6)) / 2e-6

"Runs a script in a new process, and returns whether it succeeded and what it printed."
function run_julia(arguments::Cmd, environment::Pair...)
    output = IOBuffer()
    command = addenv(`$(Base.julia_cmd()) --project=$(Base.active_project()) $arguments`, environment...)
    succeeded = success(pipeline(command; stdout=output, stderr=output))
    return succeeded, String(take!(output))
end

"Runs `f` if `path` exists. An installed package has no source tree around it."
with_file(f, path) = isfile(path) ? f(path) : @info "Skipping a test, since there is no $path"

const FILES = (
    "abi", "numbers", "types", "arrays", "derivatives", "packing", "linear_algebra", "ties", "complex", "ranges",
    "control", "programs", "solvers", "callbacks", "lifetimes", "serialization", "stored", "library", "wrapping",
    "meshes", "frozen", "host_state", "lost_derivatives", "everyday", "convolutions", "neural_fields",
    "processes", "examples",
)

@testset "Tuff" verbose=true begin
    @testset "$name" for name in (isempty(ARGS) ? FILES : ARGS)
        include("$name.jl")
    end
end

end
