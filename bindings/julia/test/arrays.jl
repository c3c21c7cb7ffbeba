const CUBE = reshape(Float64.(1:24), 2, 3, 4)

on_devices("round trips") do
    for T in (Bool, Int32, UInt32, Int64, UInt64, Float16, Float32, Float64)
        data = T[1 0 1; 0 0 1]
        @test Array(TuffArray(data))::Matrix{T} == data
    end
    for data in (CUBE, view(CUBE, 2, :, 4:-2:1), [1 2; 3 4]', 3:7, 9:-4:-9, 0:2, 2^60:(2^60 + 1),
                 0:0.25:1, trues(3), fill(2.0), zeros(0, 3))
        @test same(TuffArray(data), Array(data))
    end
    @test same(TuffArray(Any[1, 2.5]), [1.0, 2.5])
    @test same(TuffArray(UInt8[1, 255]), UInt8[1, 255])
    @test same(Tuff.zeros(Float32, 2, 3), zeros(Float32, 2, 3))
    @test same(Tuff.ones(3) + Tuff.fill(2, 3) + zero(Tuff.ones(3)), fill(3.0, 3))
    @test same(TuffArray([sum(TuffArray([1.0, 2.0])), 5]), [3.0, 5.0])
    @test same(Tuff.linspace(Float32, 0, 1, 4; exclusive=true), Float32[0, 0.25, 0.5, 0.75])
    @test TuffArray([1, 2]) == [1, 2] && TuffArray([1.0]) ≈ [1 + 1e-12]
    @test fails(() -> TuffArray([1im]), :type, "Complex")
    @test fails(() -> TuffArray([1.0])[1] = 2, :state, "cannot be changed")
    @test fails(() -> TuffArray([1.0]) .+= 2, :state, "cannot be changed")
end

on_devices("show") do
    x = TuffArray(Float32[1 2; 3 4])
    @test repr(x) == "TuffArray(Float32[1.0 2.0; 3.0 4.0])"
    @test occursin(r"^2×2 .*Float32.* on Tuff.Context\(\"\w+.*\"\):\n 1.0  2.0\n 3.0  4.0$", repr("text/plain", x))
    @test repr(sum(x)) == "Tuff.Traced{Float32}(10.0f0)"
    Tuff.release!(x)
    @test occursin("was released", repr(x))
end

on_devices("broadcasting") do
    smooth(x, edge) = (t = clamp(x / edge, 0, 1); t^2 * (3 - 2t))
    @test is_close(x -> smooth.(x, 20), CUBE)
    @test agrees((a, b) -> a .+ b .* [10, 20], CUBE, [1.0 2.0 3.0])
    @test agrees(v -> v .* v' .+ (1, 2), [1.0, 2.0])
    @test agrees(x -> ifelse.(x .> 3, x, 0.0) .- maximum(x), CUBE)
    @test agrees(x -> (_ -> 1).(x), CUBE)
    @test agrees(x -> map(+, x, x), CUBE)
    @test agrees(x -> x .+ (n -> n > 1 ? 1.0 : 2.0).([1, 2]), CUBE)
    @test agrees(x -> ((x, p) -> p.scale * x).(x, Ref((; scale=2))), CUBE)
    @test allunique(value(Tuff.zeros(5) .+ rand.()))
    @test value(sincos.(TuffArray([0.0]))) == ([0.0], [1.0])
    @test (zeros(2) .= TuffArray([1.0, 2.0]) .* 2) == [2, 4]
    @test_throws DimensionMismatch TuffArray([1, 2]) .+ TuffArray([1, 2, 3])

    x = TuffArray([1.0, 2.0])
    @test fails(() -> (a -> sum(b -> a * b, x)).(x), :state, "broadcast")
    @test same((a -> a * sum(abs2, x)).(x), [5.0, 10.0])
end

on_devices("branches") do
    relu(x) = x > 0 ? x : zero(x)
    @test same(relu.(TuffArray([-2.0])), [0.0])
    @test same(relu.(TuffArray([3.0])), [3.0])
    @test (sum(TuffArray([1, 2])) > 2) === true
    @test fails(() -> relu.(TuffArray([-1.0, 1.0])), :state, "ifelse")
    @test_throws "ifelse" TuffArray([-1.0, 1.0]) .> 0 ? 1 : 2
end

on_devices("indices") do
    for index in ((7,), (2, 3, 4), (:, 2, :), (2, 3:-1:1, 2:2:4), (:,), (5:9,), ([3, 1, 3],), (1, [3, 1], [1 2; 3 4]),
                  ([true, false], :, 1), (CartesianIndex(1, 2, 3),), (1:0, :, 1))
        @test agrees(x -> x[index...], CUBE)
    end
    @test agrees(x -> x[end, begin, end - 1], CUBE)
    @test agrees((x, i) -> x[i], CUBE, Int32[24 1; 2 2])
    @test agrees((x, i) -> x[2, i, :], CUBE, [3, 1])
    x = TuffArray(CUBE)
    @test same((i -> x[1, i, i + 1]).(TuffArray([1, 2])), [7.0, 15.0])
    @test value(collect(x[:, 1, 1])) == [1, 2]
    @test_throws BoundsError x[0]
    @test_throws BoundsError x[3, 1, 1]
    @test fails(() -> value(x[TuffArray(UInt32[0])]), :index)
    @test fails(() -> value(x[TuffArray([3]), 1, 1]), :index)

    target = TuffArray([1.0, 2.0, 3.0])
    @test same(Tuff.gather(target, [9, 2]; mask=[false, true]), [0.0, 2.0])
    @test same(Tuff.scatter(target, [3, 9], 7; mask=[true, false]), [1.0, 2.0, 7.0])
    @test same(Tuff.scatter_add(target, [1, 1], [10, 20]), [31.0, 2.0, 3.0])
    @test same(Tuff.scatter_min(target, [1, 3], 2), [1.0, 2.0, 2.0])
    @test same(Tuff.scatter_max(target, [1, 3], 2), [2.0, 2.0, 3.0])
    @test same(Base.setindex(TuffArray([1 2; 3 4]), [8, 9], :, 2), [1 8; 3 9])
    square = TuffArray([1 2; 3 4])
    @test Tuff.take(square, [2, 2, 1]; dims=2) == [2 2 1; 4 4 3]
    @test Tuff.take_along(square, [2 1]; dims=1) == [3 2]
    @test Tuff.put(square, [2], [8, 9]; dims=2) == [1 8; 3 9]
    @test Tuff.put_add(square, [1, 1], 5; dims=1) == [11 12; 3 4]
    @test agrees(x -> x[x .> 20], CUBE)
    @test gradient(x -> sum(x[[3, 1, 3, 3]]), target) == [1, 0, 3]
end

on_devices("shapes") do
    for f in (vec, x -> reshape(x, 4, :), x -> permutedims(x, (3, 1, 2)), reverse, x -> reverse(x; dims=2),
              x -> x[:, :, 1]', x -> repeat(x, 2, 1), x -> repeat(x; inner=(1, 2, 1)), x -> selectdim(x, 2, 3),
              x -> dropdims(x[:, 1:1, :]; dims=2), x -> [x; 2x], x -> [x[:, 1, 1] x[:, :, 2]],
              x -> cat(x, CUBE; dims=4), x -> stack([x, 2x]; dims=2), x -> reduce(vcat, [x[1:2], x[5:9]]))
        @test agrees(f, CUBE)
    end
end

on_devices("reductions") do
    for f in (sum, prod, minimum, maximum, mean, var, std), dims in (:, (1, 3))
        @test is_close(x -> f(x; dims), CUBE)
    end
    @test agrees(x -> sum(abs2, x; init=1.0), CUBE)
    @test agrees(sum, Int32[typemax(Int32), 1])
    @test agrees(x -> count(>(20), x; dims=2), CUBE)
    @test (any(>(23), TuffArray(CUBE)), all(TuffArray(CUBE) .> 1), count(>(20), TuffArray(CUBE))) === (true, false, 4)
    @test agrees(sum, Float64[])
    @test agrees(x -> maximum(x; init=-Inf), Float64[])
    @test gradient(maximum, TuffArray([2.0, 5.0, 5.0])) == [0, 1, 0]
    @test gradient(prod, TuffArray([3.0, 0.0, 5.0])) == [0, 15, 0]
end

on_devices("nothing changes an array in place") do
    x = TuffArray([2.0, 1.0])
    for change! in (sort!, reverse!, normalize!, rand!, x -> x .= 0, x -> view(x, 1:1) .= 0, x -> copyto!(x, [0, 0]),
                    x -> rmul!(x, 2), x -> map!(-, x, x), x -> axpy!(2, x, x), x -> cumsum!(x, x))
        @test_throws Union{TuffError,MethodError} change!(x)
    end
    @test x == [2, 1]
end
