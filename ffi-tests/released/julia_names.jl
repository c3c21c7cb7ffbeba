# Prints each name that the Julia package exports or declares public, without loading the library.

function collect_names!(names, expression, prefix="")
    expression isa Expr || return names
    expression.head == :module && expression.args[2] != :Tuff && (prefix = "$(expression.args[2]).")
    expression.head in (:public, :export) && append!(names, string.(prefix, expression.args))
    expression.head == :export && append!(names, string.(prefix, expression.args, " is exported"))
    foreach(part -> collect_names!(names, part, prefix), expression.args)
    return names
end

files = filter(endswith(".jl"), readdir(joinpath(@__DIR__, "..", "..", "bindings", "julia", "src"); join=true))
foreach(println, sort!(unique(foldl(collect_names!, (Meta.parseall(read(file, String)) for file in files); init=String[]))))
