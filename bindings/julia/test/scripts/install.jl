# Installs the package in both ways, into environments under ARGS[1].
using Pkg

const PACKAGE = normpath(@__DIR__, "..", "..")

function fresh_environment(install, name)
    folder = joinpath(ARGS[1], name)
    rm(folder; recursive=true, force=true)
    Pkg.activate(folder; io=devnull)
    install()
end

fresh_environment(() -> Pkg.develop(; path=PACKAGE, io=devnull), "developed")

# A repository of the working tree's package, which need not be committed, nor be in Git at all.
mktempdir() do repository
    cp(PACKAGE, joinpath(mkpath(joinpath(repository, "bindings")), "julia"))
    git = `git -C $repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false`
    foreach(arguments -> run(`$git $arguments`), (`init -q`, `add .`, `commit -qm package`))
    fresh_environment(() -> Pkg.add(; url="file://$repository", subdir="bindings/julia", io=devnull), "added")
end

# Precompiling this second copy would double the cost of the check.
code = "using Tuff; exit(Tuff.derivative(x -> x^3, 2) == 12 && occursin(\"packages\", pathof(Tuff)) ? 0 : 1)"
run(`$(Base.julia_cmd()) --compiled-modules=existing --project=$(Base.active_project()) -e $code`)
