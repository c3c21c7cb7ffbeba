on_devices("a value that becomes plain") do
    for plain in (Array, x -> convert(Vector{Float64}, x))
        x = Tuff.variable(TuffArray([1.0, 2.0]))
        @test fails(() -> Tuff.grad(sum(x .* plain(x)), x), :derivative, "`Array`")
        @test Tuff.grad(sum(x .* x), x) == [2, 4]
    end
    x = Tuff.variable(TuffArray([1.0, 2.0]))
    @test Tuff.grad(sum(x .* collect(x)) + Float64(sum(x)), x) == [3, 5]
    @test Tuff.grad(sum(x .* value(x)), x) == [1, 2]
    @test fails(() -> copyto!(zeros(2), x), :type, "derivative")
    for scale in 1:3
        squares = scale * x .^ 2
        loss = sum(squares)
        @test Array(squares) == scale * [1, 4]
        @test Array(Tuff.grad(loss, x)) == scale * [2, 4]
    end
    @test fails(() -> Tuff.step!(p -> sum(p .* Array(p)), Tuff.SGD(x; rate=1)), :derivative, "`Array`")
    reading(x) = Tuff.attach_rule(x .^ 2, x; forward=((x,), _, (dx,)) -> 2 .* Array(x) .* dx)
    @test fails(() -> jacobian(reading, x), :type, "derivative")
end

on_devices("a tie after `variable`") do
    x = Tuff.variable(0.0)
    @test value(Tuff.jvp(det([2 + im x; 1 3]), x, 1)) ≈ -1
    @test value(Tuff.grad(x != 1 && floor(x) == 0 ? 3x : x, x)) == 3
    @test fails(() -> Tuff.grad(sum(x * sparse([2.0 1; 1 3])) + x, x), :derivative, "x == 0")
    slope = Tuff.grad(x^2, x)
    @test slope == 0 && value(Tuff.grad(5x, x)) == 5
end

on_devices("an optimiser's parameters are those of the present step") do
    descent = Tuff.SGD(0.0; rate=0.25)
    stale = Tuff.parameters(descent)
    Tuff.step!(_ -> (stale - 1)^2, descent)
    @test fails(() -> Tuff.step!(_ -> (stale - 1)^2, descent), :derivative, "step")
    @test fails(() -> Tuff.step!(p -> Tuff.detach(p)^2, descent), :derivative, "parameter")
    foreach(_ -> Tuff.step!(p -> (p - 1)^2, descent), 1:2)
    @test value(Tuff.parameters(descent)) == 0.875

    # The gradient, 2e-8, is less than the least Float16.
    adam = Tuff.Adam(Tuff.ones(Float16, 2); rate=0.25, epsilon=1e-12)
    Tuff.step!(p -> sum(Float32.(p)) * 2f-8, adam)
    @test Tuff.parameters(adam) == [0.75, 0.75]
end

on_devices("a variable that a rule or a loss closes over") do
    scaled(x, w) = Tuff.attach_rule(x * w, x; forward=(_, _, (dx,)) -> w * dx)
    @test derivative(x -> scaled(x, 2), 3) == 2
    @test fails(() -> derivative(w -> scaled(3, w), 2), :derivative, "input")
    @test fails(() -> gradient(v -> scaled(v[1], v[2]), [3, 2]), :derivative, "input")

    @test derivative(a -> Tuff.minimize(p -> (p - a)^2, 0.0).parameters, 1) ≈ 1
    short(a) = Tuff.minimize(p -> (p - a)^4, 0.0; max_iterations=1).parameters
    @test fails(() -> derivative(short, 2), :derivative, "minimize")
    for initial in (0.0, TuffArray([0.0]))
        a = Tuff.variable(1.0)
        least = sum(Tuff.minimize(p -> (sum(p) - a)^2, initial).parameters)
        @test value(least) ≈ 1 && value(Tuff.grad(a * least, a)) ≈ 2
    end
end

on_devices("the loss at a minimum") do
    a = Tuff.variable(1.0)
    least = Tuff.minimize(p -> (sum(p) - a)^2 + a, TuffArray([0.0])).loss
    @test value(least) ≈ 1 && value(Tuff.grad(a * least, a)) ≈ 2
    @test value(Tuff.grad(a * Tuff.detach(least), a)) ≈ 1
    @test Tuff.minimize(p -> (sum(p) - 1)^2, TuffArray([0.0])).loss isa Float64
end

on_devices("a step inside a function form") do
    after(step) = (descent = Tuff.SGD(0.0; rate=0.25); step(descent); Tuff.parameters(descent))
    @test fails(() -> derivative(a -> after(o -> Tuff.step!(p -> (p - a)^2, o)), 1), :derivative, "`step!`")
    @test fails(() -> derivative(a -> after(o -> Tuff.step!(o, -2a)), 1), :derivative, "`step!`")
    @test value(derivative(a -> a * after(o -> Tuff.step!(p -> (p - Tuff.detach(a))^2, o)), 1)) == 0.5
end

on_devices("a variable that a host function closes over") do
    x = TuffArray([2.0])
    @test fails(() -> derivative(w -> sum(Tuff.host_call(t -> t * w, x)), 1), :type, "derivative")
    @test derivative(w -> w * sum(Tuff.host_call(t -> t * value(w), x)), 1) == 2
end
