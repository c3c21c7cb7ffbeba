"Runs a program here, which saves starting Julia again, and returns what it printed."
function output_of(code::String, arguments...)
    saved = copy(ARGS)
    copy!(ARGS, collect(String, arguments))
    try
        return mktemp() do path, io
            redirect_stdout(() -> include_string(Main, code), io)
            close(io)
            read(path, String)
        end
    finally
        copy!(ARGS, saved)
    end
end

numbers_in(text) = [parse(Float64, found.match) for found in eachmatch(r"-?\d+\.\d+(e[-+]?\d+)?"i, text)]

with_file(joinpath(ROOT, "docs", "julia.md")) do path
    code, printed = match(r"```julia\n(.*?)```.*?```text\n(.*?)```"s, read(path, String))
    on_devices("the manual's first example") do
        @test output_of("module FirstExample\n$code\nend") == printed
    end
end

with_file(joinpath(ROOT, "examples", "matern.jl")) do path
    on_devices("matern.jl") do
        lines = split(strip(output_of(read(path, String), "0")), '\n')
        @test length(lines) == 3
        @test all(line -> ≈(numbers_in(line)...; rtol=1e-13), lines)
    end
end

with_file(joinpath(ROOT, "..", "shared", "data", "nist", "Misra1a.dat")) do data
    certified = [parse(Float64, split(line)[5]) for line in readlines(data)[41:42]]
    on_devices("misra1a.jl") do
        code = read(joinpath(ROOT, "examples", "misra1a.jl"), String)
        lines = split(strip(output_of("module Misra1a\n$code\nend", data)), '\n')
        @test length(lines) == 2
        @test all(line -> all(isapprox.(numbers_in(line)[3:4], certified; rtol=1e-9)), lines)
    end
end
