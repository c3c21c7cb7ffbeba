# Prints each name that the Julia package exports or declares public, without loading the library.

function collect_names!(names, expression)
    expression isa Expr || return names
    expression.head in (:public, :export) && append!(names, string.(expression.args))
    foreach(part -> collect_names!(names, part), expression.args)
    return names
end

files = filter(endswith(".jl"), readdir(joinpath(@__DIR__, "..", "..", "bindings", "julia", "src"); join=true))
foreach(println, sort!(unique(foldl(collect_names!, (Meta.parseall(read(file, String)) for file in files); init=String[]))))
