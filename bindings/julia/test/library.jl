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
