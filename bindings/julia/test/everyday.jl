const WIDE = [1.0 2.0 4.0; 8.0 3.0 6.0]

on_devices("Base's and LinearAlgebra's functions") do
    for f in (A -> circshift(A, (1, -1)), A -> circshift(A, 1), A -> tril(A, 1), A -> triu(A, 1), A -> diag(A, 1),
              A -> tr(A[:, 2:3]), A -> diagm(A[1, :]), A -> diagm(1 => A[1, :], -1 => A[:, 1]), A -> kron(A, A[:, 1]),
              A -> kron([1 0; 2 1], A), A -> cross(A[1, :], A[2, :]), A -> cumprod(A; dims=2), A -> cumprod(vec(A)),
              A -> accumulate(max, vec(A)), A -> accumulate(min, A; dims=1), A -> diff(A; dims=2), A -> diff(vec(A)),
              A -> evalpoly(2, vec(A)), A -> evalpoly.(A, Ref(A[1, :])), A -> unique([vec(A) .% 4; -0.0 * A[1:1]]),
              A -> round.(A ./ 3; digits=2), A -> nextfloat.(A) - prevfloat.(A), A -> signbit.(4 .- A))
        @test agrees(f, WIDE)
    end
    @test is_close(A -> sinc.(A ./ 5 .- 0.2), WIDE)
    @test gradient(x -> sum(cumprod(x)), TuffArray([2.0, 0.0, 3.0])) == [1, 8, 0]
end

on_devices("Statistics") do
    for f in (median, A -> median(A; dims=2), A -> quantile(vec(A), 0.3), A -> quantile(vec(A), [0.1, 0.75]),
              A -> var(A; corrected=false, dims=1), A -> std(A; mean=1.0), cov, A -> cov(A; dims=2),
              A -> cor(A; dims=2))
        @test is_close(f, WIDE)
    end
    @test_throws ArgumentError quantile(TuffArray([1.0]), 2)
end

on_devices("Tuff's own array functions") do
    A, v, x = TuffArray(WIDE), TuffArray([1.0, 2.0]), TuffArray([0.0, 1.0, 3.0])
    @test Tuff.pad(A, (0, 1), (1, 0); with=:edge) == WIDE[[1, 2, 2], [1, 1, 2, 3]]
    @test Tuff.pad(v, 1; with=7) == [7, 1, 2, 7]
    @test Tuff.repeat_each(x, [2, 0, 1]) == [0, 0, 3]
    @test Tuff.eye(2, 3; k=1) == [0 1 0; 0 0 1]
    @test Tuff.einsum("ij,i,k->jk", A, v, [1, 10]) == WIDE' * [1, 2] * [1 10]
    @test Tuff.einsum("i...,i->...", A, v) == Tuff.tensordot(A, v, 1, 1) == WIDE' * [1, 2]
    @test Tuff.tensordot(v, x, (), ()) == Tuff.outer(v, x) == [1, 2] * [0 1 3]
    @test Tuff.softmax(log.(A)) ≈ exp.(Tuff.log_softmax(log.(A))) ≈ WIDE ./ sum(WIDE; dims=1)
    @test Tuff.average(A, [1, 3]; dims=1) == [6.25 2.75 5.5]
    @test (Tuff.nanmean(x ./ x .* x), Tuff.nanvar(x ./ x .* x)) == (2, 2)
    @test Tuff.bincount(TuffArray([3, 1, 3]), 4; weights=x) == [1, 0, 3, 0]
    @test Tuff.histogram(A, Tuff.bin_edges(A, 2)) == [4, 2]
    @test Tuff.finite_difference(x .^ 2, x; edge_order=2) == [0, 2, 6]
    @test Tuff.trapezoid(A, 0.5; dims=2) == [2.25, 5]
    @test Tuff.interp(v, x, [0, 1, 9]) == (t -> Tuff.interp(t, x, x .^ 2)).(v) == [1, 5]
    @test Tuff.isin(x, [3, 0]) == [true, false, true]
    @test Tuff.scatter_mul(v, [2, 2], [3, 5]) == [1, 30]
    @test Tuff.logaddexp.(v, v) ≈ [1, 2] .+ log(2)
    @test Tuff.nan_to_num.(x ./ x .- 1 ./ (x .- 1); nan=5, neginf=7) == [5, 7, 0.5]
    @test Tuff.isclose.(x, 1.25; rtol=0.25) == [false, true, false]
end
