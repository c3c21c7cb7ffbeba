on_devices("frozen functions") do
    traces = Ref(0)
    cubes = Tuff.freeze((x, c, flip) -> (traces[] += 1; (y=(flip ? -c : c) .* x .^ 3, label=:cubes)))
    for c in (1f0, 2f0, 3f0)
        @test same(cubes(TuffArray(Float32[1, 2]), c, false).y, [c, 8c])
    end
    @test cubes(TuffArray(Float32[1, 2]), 1f0, true) == (y=[-1, -8], label=:cubes) && traces[] == 2

    square = Tuff.freeze(x -> (traces[] += 1; x * x))
    @test derivative(x -> derivative(y -> y * square(y), x), 2.0) === 12.0 && traces[] == 3
    @test same(square.(TuffArray([2.0, 3.0])), [4.0, 9.0])
    @test fails(() -> Tuff.freeze(value)(TuffArray([1.0])), :state, "frozen")

    descent, traces[] = Tuff.SGD(TuffArray([8.0]); rate=0.25), 0
    step = Tuff.freeze(() -> (traces[] += 1; Tuff.step!(p -> sum(p .* p), descent)))
    @test [Tuff.scope(() -> value(step())) for _ in 1:3] == [64, 16, 4] && traces[] == 1
    @test Tuff.steps(descent) == 3 && fails(Tuff.freeze(() -> Tuff.steps(descent)), :state, "frozen")
end
