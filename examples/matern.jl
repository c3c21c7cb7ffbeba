# Mixed partial derivatives of a covariance kernel, as a Gaussian process with derivative
# observations needs them: one closure for each level, nested by recursion, and then across workers.
#
#     julia --project=bindings/julia examples/matern.jl [workers]
using Distributed

addprocs(parse(Int, get(ARGS, 1, "2")); exeflags="--project=$(Base.active_project())")

@everywhere begin
    using Tuff

    function matern32(x, y; scale=1)
        r = √3 * abs(x - y) / scale
        return (1 + r) * exp(-r)
    end

    "The derivative of `k(x, y)` for each argument that `arguments` lists, as a function."
    function partial(k, arguments)
        isempty(arguments) && return k
        inner = partial(k, arguments[2:end])
        arguments[1] == 1 && return (x, y) -> Tuff.derivative(x -> inner(x, y), x)
        return (x, y) -> Tuff.derivative(y -> inner(x, y), y)
    end
end

mixed = partial(matern32, [1, 2])
println("∂²k/∂x∂y at (1, 2) = ", mixed(1, 2), "; exactly ", 3 * (1 - √3) * exp(-√3))
println("∂²k/∂x∂y at (1, 1) = ", mixed(1, 1), "; exactly ", 3.0)

# The workers take the inner derivatives, and this process differentiates what they send back.
total(scale) = sum(pmap(y -> partial((x, y) -> matern32(x, y; scale), [1, 2])(0, y), 0:3))
exact = sum(r -> 3 * (-r^2 + 4r - 2) * exp(-r), √3 .* (0:3))
println("d/dscale of four of them = ", Tuff.derivative(total, 1), "; exactly ", exact)
