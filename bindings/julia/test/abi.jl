include("../gen/generate.jl")

with_file(Generate.HEADER) do header
    @testset "src/C.jl is current; if not, run `make julia-abi`" begin
        @test (read(Generate.OUTPUT, String) == Generate.translate()) === true
        declared = replace(read(header, String), r"//.*" => "")
        @test all(found -> isdefined(Tuff.C, Symbol(found[1])), eachmatch(r"(tuff_\w+)\((?!\*)", declared))
    end
end

@testset "the package uses every function" begin
    sources = filter(!=(Generate.OUTPUT), readdir(dirname(Generate.OUTPUT); join=true))
    append!(sources, readdir(joinpath(@__DIR__, "..", "ext"); join=true))
    used = Set(found[1] for file in sources for found in eachmatch(r"\bC\.(tuff_\w+)", read(file, String)))
    bound = [found[1] for found in eachmatch(r"@entry (\w+)", read(Generate.OUTPUT, String))]
    @test "tuff_add" in bound
    # Julia takes signals on a thread of its own, with no handler for Tuff to stand in front of.
    @test setdiff(bound, used) == ["tuff_watch_signals"]
end

@testset "every public name is documented" begin
    @test Docs.undocumented_names(Tuff) == []
end
