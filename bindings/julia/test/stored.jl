using Tuff: export_function, import_function

struct Light{C,P}
    colour::C
    power::P
end

on_devices("an imported function is the exported one") do
    gain = TuffArray([1.0 2; 3 4])
    shade(light, n) = (lit=gain * light.colour .* light.power^2, more=(ifelse(n > 0, n, -n), nothing))
    bytes = export_function(shade, Light(zeros(2), 0.0), Int32(0))
    f = import_function(bytes)
    @test value(f(Light([1, 1], 2), -3)) == (lit=[12, 28], more=(3, nothing))
    @test same(f((power=1.0, colour=TuffArray([1.0, 0])), 1).lit, [1.0, 3])
    @test hessian(p -> sum(f(Light([1, 1], p), 0).lit), 2) === 20.0
    @test same(Tuff.vmap(c -> f(Light(c, 1), 0).lit, [1 0; 0 1]), value(gain))
    @test value(Tuff.freeze(p -> f(Light([1, 1], p), 0).lit)(3.0)) == [27, 63]
    @test value(import_function(export_function(f))(([1, 1], 1), 0).lit) == [3, 7]
    @test repr(f) == "Tuff.Imported((Float64[2], Float64, Int32) -> (Float64[2], Int32))"

    slopes = import_function(export_function(x -> gradient(v -> sum(v .^ 3), collect(x)), zeros(2, 5)))
    @test same(slopes(ones(2, 5)), fill(3.0, 2, 5))
    keyed = import_function(export_function(d -> [d[:a] * d["é\"𝑥"]], Dict(:a => 0.0, "é\"𝑥" => 0.0)))
    @test value(keyed(Dict(:a => 2, "é\"𝑥" => 3))) == [6]

    @test_throws DimensionMismatch f(Light([1, 1, 1], 2), 1)
    @test fails(() -> f(Light([1, 1], 2)), :invalid_argument, "exported for")
    @test fails(() -> f((colour=[1, 1],), 1), :invalid_argument, "power")
    @test fails(() -> (p -> f(Light([1, 1], p), 0)).(gain), :state, "vmap")
    @test fails(() -> export_function(x -> (x, :label), 1.0), :type, ":label")
    @test fails(() -> export_function(x -> Tuff.host_call(sin, x), 1.0), :unsupported)
    @test fails(() -> import_function(bytes[1:(end - 1)]), :format)
    @test_throws DomainError export_function(_ -> sqrt(-1.0), 1.0)
end

@testset "the structure that another language has stored" begin
    text = """{"arguments": [{"vector": 2}, {"dict": [["a\\n\\u00e9", "array"], [1.5, null]]}],
               "result": {"record": [["x", {"list": ["array"]}]], "name": "Hit"}}"""
    arguments, result = Tuff.stored_layouts(text, 3, 1)
    @test Tuff.rebuild(arguments, 1:3) == ((1, 2), Dict("a\né" => 3, 1.5 => nothing))
    @test Tuff.rebuild(result, [7]) == (x=[7],)
    @test Tuff.rebuild(Tuff.stored_layouts("", 2, 1)[1], 1:2) == (1, 2)
    for damaged in (text[1:(end - 1)], text * "]", "[" ^ 5000, "\"", replace(text, "2" => "3"), "{\"arguments\": []}",
                    replace(text, "list" => "set"), replace(text, "\"x\"" => "1"))
        @test fails(() -> Tuff.stored_layouts(damaged, 3, 1), :format)
    end
end
