# The gradient of scalar Julia code, beside forward mode with chunked dual numbers. Run it with
# `make bench-julia`. The dual numbers work as ForwardDiff's do, so the benchmark needs no registry.
using Printf, Tuff

function rosenbrock(x)
    total = zero(eltype(x))
    for i in 1:(length(x) - 1)
        total += 100 * (x[i + 1] - x[i]^2)^2 + (1 - x[i])^2
    end
    return total
end

function exact_gradient(x)
    g = zero(x)
    for i in 1:(length(x) - 1)
        g[i] -= 400x[i] * (x[i + 1] - x[i]^2) + 2 * (1 - x[i])
        g[i + 1] += 200 * (x[i + 1] - x[i]^2)
    end
    return g
end

"A number with its slopes along `N` directions."
struct Dual{N} <: Real
    value::Float64
    slopes::NTuple{N,Float64}
end

Base.zero(::Type{Dual{N}}) where {N} = Dual(0.0, ntuple(_ -> 0.0, Val(N)))
@inline Base.:+(a::Dual, b::Dual) = Dual(a.value + b.value, map(+, a.slopes, b.slopes))
@inline Base.:-(a::Dual, b::Dual) = Dual(a.value - b.value, map(-, a.slopes, b.slopes))
@inline Base.:-(a::Int, b::Dual) = Dual(a - b.value, map(-, b.slopes))
@inline Base.:*(a::Int, b::Dual) = Dual(a * b.value, a .* b.slopes)
@inline Base.literal_pow(::typeof(^), x::Dual, ::Val{2}) = Dual(x.value^2, 2x.value .* x.slopes)

"Takes `N` entries of the gradient at each call of `f`. `duals` is reused from call to call."
function dual_gradient(f, x::Vector{Float64}, duals::Vector{Dual{N}}) where {N}
    seeded(i, direction) = Dual(x[i], ntuple(k -> Float64(k == direction), Val(N)))
    g = similar(x)
    map!(i -> seeded(i, 0), duals, eachindex(x))
    for chunk in Iterators.partition(eachindex(x), N)
        foreach(i -> duals[i] = seeded(i, i - first(chunk) + 1), chunk)
        slopes = f(duals).slopes
        foreach(i -> (g[i] = slopes[i - first(chunk) + 1]; duals[i] = seeded(i, 0)), chunk)
    end
    return g
end

const CHUNK = 12

"Seconds for a call: the least mean of several rounds, each long enough to include its garbage collections."
function seconds(gradient, x; rounds=5, duration=DURATION)
    return minimum(1:rounds) do _
        start, calls = time_ns(), 0
        while calls == 0 || time_ns() - start < 1e9duration
            # A new point at each call, as in an optimisation.
            x[1] = nextfloat(x[1])
            gradient(x)
            calls += 1
        end
        (time_ns() - start) / 1e9calls
    end
end

const DURATION = parse(Float64, get(ARGS, 1, "0.5"))

Tuff.default_context!(Tuff.Context("cpu"; threads=1))
println("| Rosenbrock's gradient in Julia | Dual numbers | Tuff, frozen | Ratio | Tuff, unfrozen | Ratio |")
println("|---|--:|--:|--:|--:|--:|")
for count in (10, 100, 1000, 10_000)
    x, duals = sin.(1:count), Vector{Dual{min(CHUNK, count)}}(undef, count)
    by_tuff(x) = Tuff.gradient(rosenbrock, x)
    peer, frozen, unfrozen = map((x -> dual_gradient(rosenbrock, x, duals), Tuff.freeze(by_tuff), by_tuff)) do gradient
        gradient(x)
        time = 1e3seconds(gradient, x)
        gradient(x) ≈ exact_gradient(x) || error("the gradient of $count inputs is wrong")
        time
    end
    @printf("| %d inputs | %.3g ms | %.3g ms | %.3g | %.3g ms | %.3g |\n",
        count, peer, frozen, frozen / peer, unfrozen, unfrozen / peer)
end
