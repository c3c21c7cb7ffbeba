using Tuff: conjugate_gradients, fixed_point, root

on_devices("fixed points and roots") do
    @test fixed_point(cos, 1)::Float64 ≈ 0.7390851332151607
    heron(a) = fixed_point(r -> (r + a / r) / 2, 1)
    @test derivative(heron, 4)::Float64 ≈ 1 / 4 && hessian(heron, 4) ≈ -1 / 32
    @test value(Tuff.vmap(heron, [4, 9])) ≈ [2, 3]
    halves = fixed_point(p -> (x=p.x / 2 .+ p.y, y=3), (x=Tuff.zeros(Float32, 2), y=0))
    @test value(halves.x::TuffVector{Float32}) ≈ [6, 6] && halves.y isa Traced{Float32}
    @test isnan(fixed_point(x -> x + 1, 0; max_iterations=5))

    # The point of the line y = p[2] * x that is p[1] from the origin.
    crossing(p) = root(v -> (v[1]^2 + v[2]^2 - p[1]^2, v[2] - p[2] * v[1]), [1, 1])
    exact(p) = p[1] / sqrt(1 + p[2]^2) .* [1, p[2]]
    @test crossing([5, 0.75])::Vector{Float64} ≈ [4, 3]
    @test jacobian(crossing, [5, 0.75]) ≈ jacobian(exact, [5, 0.75])
    @test hessian(first ∘ crossing, [5, 0.75]) ≈ hessian(first ∘ exact, [5, 0.75])
    frozen = Tuff.freeze(crossing)
    @test frozen([5, 0.75]) ≈ [4, 3] && frozen([10, 0.75])::Vector{Float64} ≈ [8, 6]
    @test derivative(a -> root(x -> x^3 - a, 0; solver=(_, _) -> cbrt(value(a))), 8) ≈ 1 / 12

    @test_throws ArgumentError root(sin, 1; tolerance=0)
    @test_throws DimensionMismatch fixed_point(x -> [x; x], [1.0])
    @test fails(() -> root(x -> x > 0 ? x : 2x, 1), :state, "ifelse")
end

on_devices("conjugate gradients") do
    A, b = [4.0 1 0; 1 3 1; 0 1 2], [1.0, 2, 3]
    solution(t; options...) = conjugate_gradients(x -> TuffArray(A) * x + t * x, TuffArray(t .* b); options...)
    exact(t) = (A + t * I) \ (t .* b)
    @test value(solution(2)) ≈ exact(2)
    @test value(derivative(t -> sum(solution(t)), 2)) ≈ derivative(t -> sum(exact(t)), 2)
    @test hessian(t -> solution(t; start=ones(3), preconditioner=x -> x ./ diag(A))[1], 2) ≈ hessian(first ∘ exact, 2)
    @test jacobian(b -> conjugate_gradients(x -> A * x, b), b)::Matrix{Float64} ≈ inv(A)
end

on_devices("the derivative of a minimiser") do
    # The minimum is at p[1] = log(a), p[2] = a * log(a), where the loss is a - a * log(a).
    found(a) = Tuff.minimize(p -> exp(p[1]) - a * p[1] + (p[2] - a * p[1])^2, [0, 0]; solver=:newton_cg)
    @test derivative(a -> found(a).parameters, 2)::Vector{Float64} ≈ [1 / 2, log(2) + 1] rtol = 1e-6
    @test hessian(a -> found(a).loss, 2) ≈ -1 / 2 rtol = 1e-6
    @test fails(() -> derivative(a -> Tuff.minimize(abs2, a).parameters, 1), :derivative, "detach")
end
