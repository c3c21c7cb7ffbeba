on_devices("convolutions") do
    a, v = TuffArray([1.0, 2, 3, 4]), [1.0, 10, 100]
    @test same(Tuff.convolve(a, v), [1.0, 12, 123, 234, 340, 400]) && same(Tuff.correlate(a, v), [321.0, 432])
    @test same(Tuff.separable_filter(reshape(a, 1, 4), v; dims=2, boundary=:wrap), [214.0 321 432 143])

    x, w = reshape(collect(1.0:30), 2, 5, 3), reshape(collect(1.0:24), 3, 2, 2, 2)
    padded = cat(zeros(2, 5, 1), x; dims=3)
    expected = [sum(w[f, :, :, :] .* padded[:, i:(i + 1), j:(j + 1)]) for f in 1:3, i in 1:2:3, j in 1:3]
    @test same(Tuff.conv(TuffArray(x), w; stride=(2, 1), pad=(0, (1, 0))), expected)
    @test value(gradient(v -> sum(Tuff.correlate(a, v)), TuffArray(v))) == [3, 5, 7]
    @test_throws DimensionMismatch Tuff.conv(TuffArray(x), w; stride=(1, 1, 1))
end
