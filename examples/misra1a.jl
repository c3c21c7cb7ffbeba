# Fits NIST's Misra1a data by Gauss-Newton steps, with Jacobians of ordinary Julia code.
#
#     julia --project=bindings/julia examples/misra1a.jl Misra1a.dat
#
# The file is in NIST's Statistical Reference Datasets, under nonlinear regression.
using LinearAlgebra, Tuff

function fit(residuals, b)
    for _ in 1:100
        step = Tuff.jacobian(residuals, b) \ residuals(b)
        while norm(residuals(b - step)) > (1 + 1e-9) * norm(residuals(b))
            step /= 2
        end
        b -= step
        norm(step ./ b) < 1e-12 && break
    end
    return b
end

length(ARGS) == 1 || (println(stderr, "usage: misra1a.jl Misra1a.dat"); exit(2))
rows = [parse.(Float64, split(line)) for line in readlines(ARGS[1])[61:74]]
residuals(b) = [b[1] * (1 - exp(-b[2] * pressure)) - volume for (volume, pressure) in rows]

for start in ([500, 1e-4], [250, 5e-4])
    println("from $start: b = ", fit(residuals, start))
end
