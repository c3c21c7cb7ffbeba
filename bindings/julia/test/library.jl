on_devices("textures") do
    line = Tuff.Texture([10.0 20.0 30.0]; filter=:nearest, wrap=:mirror)
    @test same(only(line.(TuffArray([-0.5, -2.5, -3.5] / 3))), [10.0, 30.0, 30.0])

    # Channel 1 counts along x, and channel 2 along y.
    grid = Float32[channel == 1 ? x : 10y for channel in 1:2, x in 1:4, y in 1:2]
    texture = Tuff.Texture(grid; wrap=(:repeat, :clamp))
    @test value(texture(0.5, 0.75)) === (2.5f0, 20f0)
    @test value(texture(0.125, 0.25; level=9)) === (2.5f0, 15f0)
    @test jacobian(p -> collect(texture(p...)), [0.5, 0.5]) == [4 0; 0 20]
    @test gradient(t -> Tuff.Texture(t)(0.5)[1], TuffArray([1.0 2.0])) == [0.5 0.5]
    copy = deserialize(seekstart(foldl((io, x) -> (serialize(io, x); io), [texture]; init=IOBuffer())))
    @test Tuff.texels(Tuff.set_texels!(texture, 2grid)) == 2grid && Tuff.texels(copy) == grid
    @test_throws "nearest" Tuff.Texture(grid; filter=:sharp)
end

on_devices("optimisers") do
    descent = Tuff.SGD(0; rate=0.1, momentum=0.9)
    Tuff.step!(descent, 1)
    Tuff.set_parameters!(descent, clamp(Tuff.parameters(descent), -1, 1))
    @test value(Tuff.step!(identity, descent)) ≈ -0.1
    @test value(Tuff.parameters(descent)) ≈ -0.29 && Tuff.steps(descent) == 2

    # Adam's first step is the rate, whatever the gradient's size.
    loss(p) = sum(abs2, p.weights) + 100p.bias
    adam = Tuff.Adam((weights=TuffArray([1.0, -2.0]), bias=0); rate=(weights=0.5, bias=2), lower=-1.75)
    Tuff.step!(loss, adam)
    @test Tuff.parameters(adam).weights ≈ [0.5, -1.5] && value(Tuff.parameters(adam).bias) == -1.75
    @test Tuff.setting(Tuff.adjust!(adam; rate=0.1), :rate) == (weights=0.1, bias=0.1)
    saved = IOBuffer()
    serialize(saved, adam)
    resumed = deserialize(seekstart(saved))
    foreach(optimizer -> Tuff.step!(loss, optimizer), (adam, resumed))
    @test value(Tuff.parameters(resumed)) == value(Tuff.parameters(adam))
    @test repr(resumed) == "Tuff.Adam(2 parameters, 2 steps)"
    @test Tuff.setting(Tuff.AdamW(1.0; rate=1), :weight_decay) == 0.01
end

on_devices("minimize") do
    valley(x) = 100 * (x[2] - x[1]^2)^2 + (1 - x[1])^2
    found = Tuff.minimize(valley, [-1.2, 1]; solver=:newton_cg, gradient_tolerance=1e-9)
    @test found.parameters::Vector{Float64} ≈ [1, 1] && found.stop == :gradient
    found = Tuff.minimize(p -> sum(abs2, p.x - [1, 2]) + (p.y - 3)^2, (x=Tuff.zeros(2), y=0))
    @test found.parameters.x ≈ [1, 2] && found.parameters.y ≈ 3
    @test_throws DomainError Tuff.minimize(_ -> sqrt(-1.0), 1)
end

on_devices("order") do
    data, table = [3.0 -1.0 2.0; 0.0 5.0 2.0], [1.0, 2.0, 2.0, 4.0]
    for f in (x -> sort(vec(x); rev=true), x -> sort(x; dims=2), x -> sortperm(vec(x)), x -> sortperm(x; dims=2),
              x -> cumsum(x; dims=2), x -> cumsum(vec(x) .> 0), x -> findall(>(0), vec(x)), x -> filter(>(0), x),
              x -> x[argmin(x; dims=1)], x -> findmax(x; dims=2)[1], x -> diff(x; dims=1))
        @test agrees(f, data)
    end
    @test argmax(TuffArray(data)) === CartesianIndex(2, 2)
    for search in (searchsortedfirst, searchsortedlast)
        @test agrees((table, x) -> search.(Ref(table), x), table, data)
    end
    @test Tuff.prefix_sum(TuffArray(table); exclusive=true, reverse=true) == [8, 6, 4, 0]
    @test value(Tuff.logsumexp(TuffArray([1000.0, 1000.0]))) ≈ 1000 + log(2)
end

on_devices("products") do
    A, B, v = [1.0 2.0 3.0; 4.0 5.0 6.0], [1.0 0.0; 2.0 -1.0; 0.5 3.0], [1.0, -2.0, 2.0]
    for f in ((A, B, v) -> A * B, (A, _, v) -> A * v, (_, B, v) -> v' * B, (_, _, v) -> v' * v, (_, _, v) -> v * v',
              (A, B, _) -> dot(A', B) + tr(A * B), (A, _, v) -> norm(A) + norm(v, 1) + norm(v, Inf),
              (A, B, _) -> (A * B) \ [1, 2], (_, x, y) -> A * x + x' * B * A * B, (_, _, v) -> normalize(v))
        @test is_close(f, A, B, v)
    end
    @test A * TuffArray(B) isa TuffMatrix && TuffArray(A) * v isa TuffVector
    @test Tuff.matmul(TuffArray(stack([A, 2A])), B) == stack([A * B, 2A * B])
    @test gradient(A -> sum(A * B), TuffArray(A)) == [1 1 3.5; 1 1 3.5]
    @test_throws DimensionMismatch TuffArray(A) * TuffArray(A)
end

on_devices("random numbers") do
    # The first of Random123's known answers for Philox4x32-10.
    @test Tuff.uniform(NTuple{4,UInt32}, 0, 0, 0) === (0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8)
    flat, bell = Tuff.rand(Float32, 100, 100; seed=1), Tuff.randn(10_000; seed=1)
    @test flat isa TuffMatrix{Float32} && value(flat[3]) === Tuff.uniform(Float32, 1, 2, 0)
    # Each bound is five standard errors.
    @test abs(mean(flat) - 0.5) < 0.015 && abs(mean(bell)) < 0.05 && abs(var(bell) - 1) < 0.071
end
