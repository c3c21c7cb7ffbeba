on_devices("encodings") do
    # Levels of 1 and 2 cells, with the vertices 0, 1 and 2, 3, 4.
    grid = Tuff.HashGrid(1; levels=2, features=1, table_size=4, coarsest=1, finest=2)
    table = TuffArray(reshape(collect(0.0:4.0), size(grid)))
    @test grid(table, TuffArray([0.25 1.0])) == [0.25 1; 2.5 4]
    @test derivative(x -> sum(grid(table, (x,))), 0.25) == 3
    @test gradient(t -> sum(grid(t, [0.25])), table) == [0.75 0.25 0.5 0.5 0]
    @test_throws "power of two" Tuff.HashGrid(; table_size=3)

    @test value(Tuff.frequency_encoding(TuffArray([0.25]), 2)) ≈ [sqrt(0.5), sqrt(0.5), 1, 0]
    @test collect(value(Tuff.spherical_harmonics((0, 0, 1.0), 1))) ≈ [1, 0, sqrt(3), 0] / sqrt(4pi)
end

on_devices("moments and rows") do
    settings = (rate=0.5, beta2=0.75, epsilon=0, uniform=(x=true, y=false), sparse=true)
    rmsprop = Tuff.RMSProp((x=TuffArray([1.0, 2.0, 3.0]), y=1.0); settings...)
    Tuff.step!(rmsprop, (x=TuffArray([2.0, 0.0, 4.0]), y=0))
    @test Tuff.parameters(rmsprop).x == [0.5, 2, 2]
    Tuff.take_rows!(rmsprop, [3, 1, 1]; only=(x=true, y=false))
    velocity, square = Tuff.moments(rmsprop)
    @test square.x == [4, 1, 1]
    Tuff.set_moments!(rmsprop, (velocity, (x=square.x .+ 1, y=7)))
    Tuff.take_rows!(rmsprop, [true, false, false]; only=(x=true, y=false))
    @test value(Tuff.moments(rmsprop)[2]) == (x=[5], y=7)
end

on_devices("settings for a part, and wide gradients") do
    half() = TuffArray(Float16[0])
    adam = Tuff.Adam((table=half(), layers=[half(), half()]); rate=(table=0.5, layers=0.25), epsilon=1e-20)
    Tuff.step!(adam, (table=TuffArray([1.0f-9]), layers=[TuffArray([1.0f6]), TuffArray(Float16[-1])]))
    @test value(Tuff.parameters(adam)) == (table=[-0.5], layers=[[-0.25], [0.25]])
end
