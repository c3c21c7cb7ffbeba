on_devices("small integers") do
    for T in (Int8, UInt16)
        a, b = T[typemin(T), typemax(T), 3, 100, 7], T[2, typemax(T), 5, 90, 1]
        each(a, b) = Tuff.mul_high(a, b) + (a * b - a) ⊻ (a >> 2) + (a << 3) + a ÷ b + mod(a, b) + max(a, b) + (a >>> 1)
        @test agrees((a, b) -> each.(a, b), a, b)
        @test agrees(a -> a .* 300 .+ count_ones.(a) .+ leading_zeros.(a) .+ Int.(a .÷ 1000) .+ (a .< 70_000), a)
        @test agrees(a -> vcat(cumsum(a), sum(a; dims=1), sort(a)), a)
        @test agrees(a -> a .* a', a)
    end
    pixels = UInt8[0, 51, 255]
    @test is_close(x -> x ./ 255, pixels)
    table = TuffArray(Float32.(1:300))
    @test same(table[TuffArray(UInt8[1, 255])], Float32[1, 255])
    @test fails(() -> value(table[TuffArray(UInt8[0])]), :index)
    @test same(deserialize(seekstart((io = IOBuffer(); serialize(io, TuffArray(pixels)); io))), pixels)
end

@testset "default_float ($device)" for device in DEVICES
    context = Tuff.Context(device; default_float=Float32)
    counts = TuffArray([1, 4]; context)
    @test Tuff.default_float(context) === Float32
    @test same(counts ./ 2, Float32[0.5, 2])
    @test same(sqrt.(counts) .+ 0.5 .* counts, Float32[1.5, 4])
    @test same(ifelse.(counts .> 1, 1.0, 0.0), Float32[0, 1])
    @test same(Tuff.ones(2; context) .* [0.25, 0.75], Float32[0.25, 0.75])
    @test same(mean(counts .> 1), 0.5f0)
    @test eltype(value(Tuff.rand(2; context))) === Float32
    @test same(Tuff.linspace(0, 1, 3; context), Float32[0, 0.5, 1])
    @test same(TuffArray([0.1]; context) .* 2, [0.2])
    @test fails(() -> Tuff.Context(device; default_float=Int32), :invalid_argument, "f32 or f64")
end

on_devices("smoothstep and points") do
    @test same(Tuff.smoothstep.(1, 3, TuffArray(Float32[0, 1.5, 2, 4])), Float32[0, 0.15625, 0.5, 1])
    @test derivative(x -> Tuff.smoothstep(1, 3, x), 2.0) == 0.75
    texels = Float32.(reshape(1:12, 3, 2, 2))
    points = Float32[0.25 0.75; 0.75 0.25]
    @test same(Tuff.Texture(texels)(TuffArray(points)), [texels[:, 1, 2] texels[:, 2, 1]])
    @test same(Tuff.Texture(texels)([0.5, 0.5]; level=1), vec(mean(texels; dims=(2, 3))))
    slope = gradient(t -> sum(Tuff.Texture(t)(points)), TuffArray(texels))
    @test same(slope, repeat(reshape(Float32[0, 1, 1, 0], 1, 2, 2), 3))
end
