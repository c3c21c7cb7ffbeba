const LONG_POINT = [1 + sin(i) / 2 for i in 1:40]

"With each neighbour's product, so that every element is read several times."
chained(x) = sum(x[i]^2 * x[i + 1] for i in 1:(length(x) - 1))
chained_gradient(x) = [2x[i] * get(x, i + 1, 0) + get(x, i - 1, 0)^2 for i in eachindex(x)]
chained_hessian(x) = SymTridiagonal([2x[2:end]; 0], 2x[1:(end - 1)])

on_devices("a long Array is one variable") do
    x = LONG_POINT
    launches = Tuff.stats().kernels_launched
    @test gradient(chained, x)::Vector{Float64} ≈ chained_gradient(x)
    @test Tuff.stats().kernels_launched == launches + 1
    @test gradient(chained, Float32.(x))::Vector{Float32} ≈ chained_gradient(x)
    @test gradient(chained, 1:12)::Vector{Float64} == chained_gradient(1:12)
    @test gradient(x -> x[7] * x[30], x) == [i == 7 ? x[30] : i == 30 ? x[7] : 0 for i in 1:40]
    @test gradient(_ -> 1, x) == zeros(40)
    @test gradient(m -> m[2, 3] * m[4, 1], reshape(1:12, 4, 3)) == [0 0 0; 0 0 4; 0 0 0; 10 0 0]
    @test all(Tuff.value_and_gradient(chained, x) .≈ (chained(x), chained_gradient(x)))
    both = gradient(p -> p.scale * chained(p.x), (scale=2, x=x))
    @test both.scale ≈ chained(x) && both.x ≈ 2chained_gradient(x)
    @test hessian(chained, x)::Matrix{Float64} ≈ chained_hessian(x)
    @test Tuff.hvp(chained, x, 1:40)::Vector{Float64} ≈ chained_hessian(x) * (1:40)
    @test fails(() -> Tuff.hvp(chained, x, 1:39), :invalid_argument, "size (40,)")
    @test derivative(t -> t^2 .* x, 3)::Vector{Float64} ≈ 6x
    @test derivative(_ -> x, 3f0)::Vector{Float32} == zeros(40)
    # It may change its argument, and a value may outlast the call.
    kept = []
    @test gradient(x -> (x[1] *= x[2]; push!(kept, x[1]); x[1]), x)[1:3] == [x[2], x[1], 0]
    GC.gc(false)
    @test value(kept[1]) == x[1] * x[2]
end

@testset "the numbers of scalar code are freed, but for those that are kept" begin
    Tuff.Context("cpu") do _
        kept = Ref{Any}()
        gradient(x -> (kept[] = x[1] * x[2]; chained(x)), ones(1000))
        is_intact() = value(kept[]) == 1
        GC.gc()
        @test is_intact() && Tuff.stats().live_handles < 300
        kept[] = nothing
        GC.gc()
        @test Tuff.stats().live_handles <= 1
    end
end

on_devices("a long Array nests, branches and ties") do
    x = LONG_POINT
    @test derivative(t -> sum(gradient(chained, t .* x)), 2) ≈ 4sum(chained_gradient(x))
    @test derivative(t -> gradient(x -> t^2 * chained(x), x)[3], 2) ≈ 4chained_gradient(x)[3]
    @test gradient(x -> sum(gradient(chained, x)), x) ≈ chained_hessian(x) * ones(40)
    @test value(gradient(chained, Traced.(x))::Vector{Traced{Float64}}) ≈ chained_gradient(x)
    @test gradient(x -> sum(v > 1 ? v^2 : -v for v in x), x[1:10]) ≈ [v > 1 ? 2v : -1 for v in x[1:10]]
    @test gradient(x -> sum(v == 0 ? zero(v) : 3v for v in x), 0:9) == fill(3, 10)
    @test gradient(x -> sqrt(x[1]) + x[2], 0:9) == [Inf; 1; zeros(8)]
    # In a broadcast each number has lanes, so there the numbers stay apart.
    scales = TuffArray([2.0, 3.0])
    @test value((a -> gradient(v -> a * chained(v), x[1:10])[2]).(scales)) ≈ [2, 3] * chained_gradient(x)[2]
    found = Tuff.minimize(v -> sum((v[i] - i)^2 * i for i in eachindex(v)), zeros(12))
    @test found.parameters::Vector{Float64} ≈ 1:12
end

on_devices("a frozen function takes and gives a long Array whole") do
    traces, x = Ref(0), copy(LONG_POINT)
    frozen = Tuff.freeze(x -> (traces[] += 1; Tuff.value_and_gradient(chained, x)))
    first_call = frozen(x)
    for _ in 1:2
        x .*= 1.5
        @test frozen(x)::Tuple{Float64,Vector{Float64}} == Tuff.value_and_gradient(chained, x)
    end
    @test traces[] == 1 && first_call[2] ≈ chained_gradient(LONG_POINT)
    @test frozen(x[1:20])[2] ≈ chained_gradient(x[1:20]) && traces[] == 2

    # An element that is asked about on the host records again when the answer changes.
    signed = Tuff.freeze(n -> (traces[] += 1; (n[10] > 0 ? n[1] : n[2], n .+ 1)))
    @test signed(collect(1:10)) == (1, 2:11) && signed(collect(5:14)) == (5, 6:15) && traces[] == 3
    @test signed(collect(-1:-1:-10)) == (-2, 0:-1:-9) && traces[] == 4
    halve! = Tuff.freeze(v -> (v[1] /= 2; nothing))
    halve!(x), halve!(x)
    @test x[1] == LONG_POINT[1] * 1.5 * 1.5 / 4
end

on_devices("in place") do
    for x in (LONG_POINT[1:3], LONG_POINT[1:12])
        n, g = length(x), similar(x)
        @test Tuff.gradient!(g, chained, x) === g && g ≈ chained_gradient(x)
        @test Tuff.hessian!(zeros(n, n), chained, x) ≈ chained_hessian(x)
        @test Tuff.jacobian!(zeros(n, n), chained_gradient, x) ≈ chained_hessian(x)
        @test Tuff.derivative!(g, t -> t^2 .* x, 3) ≈ 6x
        @test_throws DimensionMismatch Tuff.gradient!(zeros(n + 1), chained, x)

        # The last element of `y` is added to, so it must start as it was.
        products!(y, x) = (y[1:(end - 1)] .= x[1] .* x; y[end] += x[2]; nothing)
        y, expected = ones(n + 1), [x[1] * I(n) + x * (1:n .== 1)'; (1:n .== 2)']
        @test jacobian(products!, y, x)::Matrix{Float64} ≈ expected
        @test y ≈ [x[1] * x; 1 + x[2]]
        @test Tuff.jacobian!(zeros(n + 1, n), products!, y, x) ≈ expected && y[end] ≈ 1 + 2x[2]
        @test Tuff.derivative!(g, (y, t) -> y .= t^2 .* x, view(y, 1:n), 3) ≈ 6x && y[1:n] ≈ 9x
        @test derivative(t -> sum(jacobian((y, x) -> y .= x .^ 2, similar(t .* x), t .* x)), 1) ≈ 2sum(x)
        @test fails(() -> derivative(t -> Tuff.gradient!(g, chained, t .* x)[1], 1), :type, "derivative")
    end
    frozen = Tuff.freeze(x -> jacobian((y, x) -> y .= x .^ 2, similar(x), x))
    @test frozen(LONG_POINT) == Diagonal(2LONG_POINT) && frozen([1.0, 2.0]) == [2 0; 0 4]
    z = zeros(ComplexF64, 1)
    @test jacobian((z, x) -> z[1] = x[1] * x[2] * im, z, [2, 3]) == [3im 2im] && z == [6im]
    @test Tuff.gradient!(zeros(2), x -> sum(abs2, x), TuffArray([1.0, 2.0])) == [2, 4]
end
