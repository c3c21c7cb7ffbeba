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

    "Whether each frozen call has the types and the bits of the plain one, after `count` traces in all."
    function is_as_plain(f, count, calls...)
        traces[] = 0
        frozen = Tuff.freeze((arguments...) -> (traces[] += 1; f(arguments...)))
        for arguments in calls
            found, expected = frozen(arguments...), f(arguments...)
            typeof(found) === typeof(expected) && isequal(value(found), value(expected)) || return false
        end
        return traces[] == count
    end
    x, i = TuffArray(Float32[1, -2, 3]), TuffArray(Int32[1, 2, 3])
    @test is_as_plain((c, n) -> (x .* (1 - c^2) .+ π * c, i .* (n + 1), i .* c, 2n + c), 1, (0.1, 2), (0.7, 5))
    @test is_as_plain(c -> foldl((r, _) -> 3.5r * (1 - r), 1:50; init=c), 1, (0.1,), (0.3,))
    @test is_as_plain((c, n) -> c > 0 ? x .* sum(1:n) : x .* exp(c), 3, (1.0, 2), (2.0, 2), (1.0, 3), (-1.0, 2))
    if get(ENV, "LONG", "") == "1"
        @test is_as_plain((c, n) -> (ifelse.(x .> c, c, x), x[n], Tuff.fill(c, 2), i .< n), 1, (0.1, 2), (2.0, 3))
        @test is_as_plain(c -> Tuff.while_loop((v, _) -> v < 9, (v, y) -> (v + y^2, y), (c, x)), 1, (0.1,), (0.2,))
        @test is_as_plain(v -> (x .* sum(v), TuffArray(v), v' * v), 1, ([1.0, 2.0],), ([0.5, 0.25],))
        @test is_as_plain(c -> (x .* Tuff.sigmoid(c), derivative(t -> t^3, c)), 1, (0.5,), (2.0,))
        @test is_as_plain(c -> x .* c, 3, (1 // 2,), (1 // 4,), (Int8(2),))
    end
    @test is_as_plain(n -> (i .* n, i .+ n), 1, (2,), (3,), (2^40,))
    @test is_as_plain(c -> (x .* c, [x[1], c]), 2, (0.5,), (2.0,), (1e-50,))
    @test is_as_plain(x -> Float64(sum(x)), 2, (x,), (2x,), (Tuff.variable(x),))
    @test is_as_plain(x -> (s = Float64(sum(x)); (x .* s, sqrt(s), s^4)), 1, (x,), (2x,))
    @test is_as_plain(x -> 2x, 1, (x,), (Tuff.variable(x),))
    narrow = Tuff.freeze(n -> Tuff.scatter(i, 1, n))
    @test same(narrow(7), Int32[7, 2, 3])
    @test_throws InexactError narrow(2^40)

    descent, traces[] = Tuff.SGD(TuffArray([8.0]); rate=0.25), 0
    step = Tuff.freeze(() -> (traces[] += 1; Tuff.step!(p -> sum(p .* p), descent)))
    @test [Tuff.scope(() -> value(step())) for _ in 1:3] == [64, 16, 4] && traces[] == 1
    @test Tuff.steps(descent) == 3 && fails(Tuff.freeze(() -> Tuff.steps(descent)), :state, "frozen")
end

@testset "a frozen function with many results" begin
    x = TuffArray([3.0]; context=CONTEXTS[1])
    copies(n) = Tuff.freeze(x -> fill(sum(x), n, n))(x)
    many = copies(257)
    @test size(many) == (257, 257) && value(many[end]) == 3
    get(ENV, "LONG", "") == "1" && @test size(copies(513)) == (513, 513)
end

on_devices("a frozen function that writes a gradient into a plain array") do
    out, calls = zeros(2), Ref(0)
    slope!(x) = (calls[] += 1; Tuff.gradient!(out, v -> v[1] * v[2]^2, x))
    frozen = Tuff.freeze(slope!)
    @test frozen([1.0, 2.0]) === out && out == [4, 4] && calls[] == 1
    @test frozen([3.0, 5.0]) == [25, 30] && calls[] == 2
    @test fails(() -> Tuff.export_function(slope!, TuffArray([1.0, 2.0])), :state, "return the result")
end
