using Tuff: scan, vmap

struct Body{X,V}
    position::X
    velocity::V
end

"Whether `program` and `reference` agree at `x` in value, in both modes, and to second order."
function agree_twice(program, reference, x)
    loss(f) = x -> sum(sin, f(x))
    v = cos.(reshape(1:length(x), size(x)))
    forward(f) = value(derivative(t -> loss(f)(x .+ t .* v), 0))
    return value(program(x)) ≈ value(reference(x)) && forward(program) ≈ forward(reference) &&
           value(gradient(loss(program), x)) ≈ value(gradient(loss(reference), x)) &&
           value(hessian(loss(program), x)) ≈ value(hessian(loss(reference), x))
end

columns(x) = [x[:, j] for j in axes(x, 2)]

on_devices("vmap") do
    data = sin.(reshape(1:12, 3, 4))
    x, A = TuffArray(data), TuffArray([1.0 2 3; -1 0 2])
    f(v) = tanh.(A * v) .* v[2] ./ norm(v)
    @test agree_twice(x -> vmap(f, x), x -> stack(f.(columns(x))), x)
    @test value(vmap(sum, data; dims=1)) ≈ vec(sum(data; dims=2))
    @test same(vmap(reverse; out_dims=1)(x), permutedims(reverse(data; dims=1)))
    @test value(vmap((v, w, c) -> c * dot(v, w), x, [1, 0, 2], 3; dims=(2, nothing, :last))) ≈ 3data' * [1, 0, 2]
    @test value(vmap(m -> vmap(v -> v .* sum(m), m), reshape(x, 3, 2, 2))) ≈
          stack(m -> m .* sum(m), eachslice(reshape(data, 3, 2, 2); dims=3))

    # Numbers, Arrays of them and structures, going in and coming out.
    found = vmap(Body(x, 1:4)) do body
        p = collect(body.position)
        (turned=[p[2], -p[1], 1], speed=ifelse(p[1] > 0, body.velocity, 0), label=:fixed)
    end
    @test same(found.turned, [data[2:2, :]; -data[1:1, :]; 1 1 1 1]) && found.label === :fixed
    @test same(found.speed, (data[1, :] .> 0) .* (1:4))
    parts = vmap(p -> (p.a .+ p.b, 2p.b), (a=x, b=x[:, 1]); dims=((a=2, b=nothing),), out_dims=(2, nothing))
    @test same(parts[1], data .+ data[:, 1]) && same(parts[2], 2data[:, 1])
    @test value(vmap(v -> det([v[1] v[2] 0; v[3] 1 v[1]; 0 2 v[2]]), x)) ≈
          [det([v[1] v[2] 0; v[3] 1 v[1]; 0 2 v[2]]) for v in eachcol(data)]
    @test same(vmap((v, d) -> d.diag[2] * v, x[1, :]', Diagonal(1:2); dims=(2, nothing)), 2data[1:1, :])
    @test value(vmap(findmax, x)) == (vec(maximum(data; dims=1)), argmax.(eachcol(data)))
    @test size(vmap(v -> 2v, zeros(3, 0))) == (3, 0)

    # Derivatives, rules and frozen functions inside it, and it inside those.
    @test value(vmap(v -> gradient(w -> sum(w .^ 3), v), x)) ≈ 3data .^ 2
    @test value(vmap(v -> hessian(w -> w[1]^2 * w[2], collect(v))[1, 2], x)) ≈ 2data[1, :]
    @test derivative(t -> sum(vmap(v -> t^2 * sum(v), data)), 3) ≈ 6sum(data)
    steeper(t) = Tuff.attach_rule(abs(t), t; forward=((t,), _, (dt,)) -> ifelse(t > 0, 2, -3) * dt)
    @test value(gradient(x -> sum(vmap(steeper, x)), vec(x))) == ifelse.(vec(data) .> 0, 2, -3)
    @test value(vmap(Tuff.freeze(v -> 2v), x)) == 2data
    frozen = Tuff.freeze((x, c) -> vmap(v -> c * sum(v), x))
    @test value(frozen(x, 2.0)) ≈ 2vec(sum(data; dims=1)) && value(frozen(2x, 3.0)) ≈ 6vec(sum(data; dims=1))

    @test_throws DimensionMismatch vmap(+, x, 1:3)
    @test_throws ArgumentError vmap(sum, x; dims=3)
    @test_throws ArgumentError vmap(sum, x; dims=(1, 2))
    @test_throws ArgumentError vmap(sum, 2.0)
    @test_throws ArgumentError vmap((v, pair) -> v, x, [(1, 2), (3, 4)])
    @test fails(() -> vmap(v -> sum(v) > 0 ? v : -v, x), :state, "ifelse")
    @test fails(() -> vmap(value, x), :state)
    @test fails(() -> vmap(v -> v * rand(), x), :state, "rand")
    @test fails(() -> vmap(identity, x; out_dims=nothing), :invalid_argument, "differs")
    @test fails(() -> value(vmap(i -> x[i], [1, 13])), :index)
    @test fails(() -> (a -> Tuff.iterate(<(9), v -> 2v, a)).(x), :state, "while_loop")
end

on_devices("scan") do
    x, W = TuffArray(sin.(reshape(1:8, 2, 4))), TuffArray([0.5 -0.3; 0.2 0.9])
    cell(h, x) = (next = tanh.(W * h + x); (next, next .* h))
    function unrolled(x, order)
        h, ys = x[:, 1], Vector{typeof(x[:, 1])}(undef, 4)
        for j in order
            h, ys[j] = cell(h, x[:, j])
        end
        return hcat(h, stack(ys))
    end
    @test agree_twice(x -> hcat(scan(cell, x[:, 1], x)...), x -> unrolled(x, 1:4), x)
    @test agree_twice(x -> hcat(scan(cell, x[:, 1], x'; reverse=true, dims=1)...), x -> unrolled(x, 4:-1:1), x)

    # A plain number widens to the type that the step gives it.
    total, running = scan((s, v) -> (s + v, s), 0, Float32[1, 2, 3])
    @test value(total) === 6f0 && same(running, Float32[0, 1, 3])
    @test same(scan((s, v) -> (v, s), 0.0, Float32[1, 2])[2], [0.0, 1.0])
    @test value(scan((n, _) -> ((n[2], sum(n)), nothing), (0, 1); length=10)) == ((55, 89), nothing)
    @test value(scan((_, x) -> (nothing, x.a * x.b), nothing, (a=1:3, b=2))) == (nothing, [2, 4, 6])
    @test value(scan((s, v) -> (s + v, v), 1.0, Float64[])) == (1, [])

    # An Array in the state is an Array of traced numbers, whatever its length.
    swing(u, k) = u + 0.1 * [u[2], -k * sin(u[1])]
    path(p) = scan((b, _) -> (Body(swing(b.position, p[2]), b.velocity + 1), b.position), Body([p[1], 0], 0); length=5)
    last, positions = path([1.0, 2.0])
    @test last.position isa Vector{Traced{Float64}} && value(last.velocity) === 5 && size(positions) == (2, 5)
    @test agree_twice(p -> path(p)[1].position, p -> foldl((u, _) -> swing(u, p[2]), 1:5; init=[p[1], 0]), [1.0, 2.0])
    @test value(scan((u, _) -> (W * TuffArray(u), nothing), [1, 0]; length=2)[1]) ≈ value(W)^2 * [1, 0]
    @test value(scan((u, _) -> ([u[2], u[1]], nothing), x[:, 1]; length=3)[1]::TuffVector) == value(x)[2:-1:1, 1]

    @test_throws DimensionMismatch scan((u, _) -> (vcat(u, u), nothing), x[:, 1]; length=2)
    @test_throws ArgumentError scan((s, _) -> (s, s), 1.0; length=-1)
    @test fails(() -> scan((s, _) -> s, 1.0; length=2), :invalid_argument, "tuple of two")
    @test fails(() -> scan((s, _) -> ((s, s), s), 1.0; length=2), :invalid_argument, "form")
    @test fails(() -> scan((s, _) -> (s, s), 1.0), :invalid_argument, "length")
end

on_devices("iterate") do
    x = TuffArray([0.3 2.0 1.1; 0.4 0.5 -0.2])
    grow(v) = 1.5v + 0.1sin.(reverse(v))
    looped(v) = Tuff.iterate(v -> norm(v) < 2, grow, v)
    function unrolled(v)
        while norm(v) < 2
            v = grow(v)
        end
        return v
    end
    @test agree_twice(looped, unrolled, x[:, 1])
    @test agree_twice(x -> vmap(looped, x), x -> stack(unrolled.(columns(x))), x)
    trips(n) = Tuff.iterate((n, _) -> n != 1, (n, k) -> (ifelse(iseven(n), n ÷ 2, 3n + 1), k + 1), (n, 0))[2]
    @test same(vmap(trips, [1, 6, 27]), [0, 8, 111])
    heron(a) = Tuff.iterate(r -> abs(r^2 - a) > 1e-14, r -> (r + a / r) / 2, 1)
    @test derivative(heron, 4) ≈ 1 / 4 && hessian(heron, 4) ≈ -1 / 32
    @test value(Tuff.iterate(u -> u[1] < 50, u -> [u[2], sum(u)], [0, 1])) == [55, 89]
    @test fails(() -> Tuff.iterate(v -> v .< 2, grow, x[:, 1]), :type, "one Bool")
    @test Tuff.iterate !== Base.iterate
end

on_devices("Jacobians of structures") do
    p = (w=TuffArray([1.0 2; 3 4]), b=5, v=[6, 7])
    f(p) = (p.w * TuffArray(p.v), (p.b^2, 1))
    @test same(jacobian(f, p), [6.0 0 7 0 0 1 2; 0 6 0 7 0 3 4; 0 0 0 0 10 0 0; 0 0 0 0 0 0 0])
    H = hessian(p -> p.w[1, 2] * p.v[1]^2 + p.b^3, p)::TuffMatrix
    @test value(H) == sparse([3, 6, 5, 6], [6, 3, 5, 6], [12, 12, 30, 4], 7, 7)
    @test jacobian(b -> b.position * b.velocity, Body([1, 2], 3))::Matrix{Float64} == [3 0 1; 0 3 2]
    @test jacobian(cumsum, Float32.(1:12))::Matrix{Float32} == LowerTriangular(ones(12, 12))
    @test size(jacobian(_ -> (), [1, 2])) == (0, 2) && size(jacobian(_ -> [1, 2], Float64[])) == (2, 0)
    @test hessian(_ -> 1, [1, 2]) == zeros(2, 2)
    @test hessian(x -> x[1] == 0 ? x[1]^2 * x[2] : x[1] * x[1] * x[2], [0, 3]) == [6 0; 0 0]

    # Each lane of a broadcast or a body has a matrix of its own.
    a = TuffArray([2.0, 3.0])
    corner(a) = hessian(v -> v[1]^2 * v[2]^2, [a, 1])[1, 2] + jacobian(v -> [v[1] * v[2], v[2], 1], [a, 1])[1, 2]
    @test same(corner.(a), [10.0, 15.0])
    @test same(Tuff.cond(a .> 2, corner, zero, a), [0.0, 15.0])
end
