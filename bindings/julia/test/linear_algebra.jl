function central_gradient(f, x)
    steps = [1e-6 * (LinearIndices(x) .== i) for i in LinearIndices(x)]
    return [(f(x + step) - f(x - step)) / 2e-6 for step in steps]
end

on_devices("small matrices") do
    # LinearAlgebra takes short cuts at zeros, so these points have many.
    triangle, axis = [2.0 1.0; 0.0 3.0], [1.0, 0.0]
    for f in (det, logdet, A -> sum(inv(A)), A -> sum(A \ [1, 2]), A -> tr(A * A), A -> sum([1 2; 3 4] * A),
              A -> norm(A' * A + I), A -> logdet(cholesky(Symmetric(A))))
        @test gradient(f, triangle) ≈ central_gradient(f, triangle) rtol = 1e-7
    end
    for f in (x -> dot(x, triangle, x), x -> x' * triangle * x, x -> sum(triangle \ x), x -> normalize(x)[2],
              x -> sum(x * x'), x -> cross([x; 1], [1, 2, 3])[1], x -> norm(x .+ 1, 3))
        @test gradient(f, axis) ≈ central_gradient(f, axis) rtol = 1e-7
    end
    @test hessian(norm, [0, 0, 2]) ≈ Diagonal([0.5, 0.5, 0])
    @test gradient(det, Diagonal([2, 3, 0]) + zeros(3, 3)) == Diagonal([0, 0, 6])
    @test gradient(det, [2 0 0; 0 3 0; 0 1 4]) ≈ [12 0 0; 0 8 -2; 0 0 6]
    # A pivot that is all rounding error, and one that is exactly zero.
    @test hessian(det, [0.1 0.2 0.3; 0.3 0.6 0.9; 0.7 1.4 2.1])[1, 5] ≈ 2.1
    @test gradient(det, [1 2 3; 2 4 6; 1 1 1]) ≈ [-2 4 -2; 1 -2 1; 0 0 0]
    A = [sin(i^2 + 3j^2 + i * j) for i in 1:12, j in 1:12]
    @test value(det(TuffArray(A))) ≈ det(A)
    @test value(normalize(TuffArray(Float32[3e20, 4e20]))) ≈ value(normalize(Traced.(Float32[3e20, 4e20]))) ≈ [0.6, 0.8]
    @test gradient(norm, Float32[3e20, 4e20]) ≈ gradient(norm, Float32[3e-30, 4e-30]) ≈ [0.6, 0.8]
end

on_devices("small matrices in each lane") do
    turn(t) = [cos(t) -sin(t) 0; sin(t) cos(t) 0; 0 0 2]
    f(t) = det(turn(t)) + (turn(t) \ [1, 2, 3])[1] + inv(turn(t))[1, 2] +
           normalize(cross(turn(t) * [1, 0, 1], [0, t, 1]))[2]
    @test is_close(t -> f.(t), [0, 1, π / 2])
end

on_devices("factorisations") do
    A, b = [sin(i^2 + 3j^2 + i * j) for i in 1:7, j in 1:7], collect(1.0:7)
    S, tall = A'A + I + tril(A, -1), A[:, 1:5]
    @test is_close((A, b) -> [A \ b; inv(A) * b; UpperTriangular(A) \ b; A^2 * b; A[:, 1:5] \ b], A, b)
    @test is_close(S -> cholesky(Symmetric(S)) \ b + cholesky(Symmetric(S)).L * b + Symmetric(S) \ b, S)
    @test is_close(A -> [pinv(A) * b; svdvals(A); vec(qr(A).R); qr(A) \ b; eigvals(Symmetric(A[1:5, :]))], tall)
    numbers(A) = (det(A), logabsdet(A)..., logdet(A'A), opnorm(A, 1), cond(A), rank(A), norm(A, 3))
    @test all(value(numbers(TuffArray(A))) .≈ numbers(A))
    @test value(cond(TuffArray(ones(3, 3)), 1)) == Inf
    @test value(cond(TuffArray(Float32[2 0; 0 1]), Inf)) === 2.0f0
    U, s, V = svd(TuffArray(tall))
    values, vectors = eigen(Symmetric(TuffArray(S)))
    @test value((U .* reshape(s, 1, :)) * V') ≈ tall
    @test value((vectors .* reshape(values, 1, :)) * vectors') ≈ Symmetric(S)
    @test value(gradient(A -> logabsdet(A)[1], TuffArray(A))) ≈ inv(A)'
    batch = TuffArray(cat([2.0 1; 1 2], [1.0 2; 2 4]; dims=3))
    @test isequal(round.(value(batch \ [3.0, 3]); digits=9), [1 NaN; 1 NaN])
    @test value(Tuff.eigh(batch).values) ≈ [1 0; 3 5]
end
