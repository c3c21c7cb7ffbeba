# Checks that the Julia files under each folder in ARGS parse, and keep to the layout of the rest.
const WIDTH = 120

has_error(code) = code isa Expr && (code.head in (:error, :incomplete) || any(has_error, code.args))

function faults(path)
    found = has_error(Meta.parseall(read(path, String))) ? ["$path: it does not parse"] : String[]
    startswith(readline(path), "# Generated") && return found
    for (number, line) in enumerate(eachline(path))
        textwidth(line) > WIDTH && push!(found, "$path:$number: longer than $WIDTH columns")
        occursin(r"\t|\s$", line) && push!(found, "$path:$number: a tab or a trailing space")
    end
    return found
end

paths = [joinpath(root, file) for folder in ARGS for (root, _, files) in walkdir(folder) for file in files]
found = mapreduce(faults, vcat, filter(endswith(".jl"), paths))
foreach(println, found)
exit(isempty(found) ? 0 : 1)
