# Descends while the handles, which TUFF_FIRST_HANDLE starts just below 2^ARGS[1], pass it.
using Tuff

function descend(x)
    for _ in 1:50
        x = Tuff.variable(x - Tuff.grad(x * x, x) / 4)
    end
    return x
end

first = Tuff.variable(1.0)
last = descend(first)
@assert first.handle.value < 2^parse(Int, ARGS[1]) < last.handle.value
@assert Tuff.value(last) == Tuff.value(Tuff.grad(last, first)) == 2.0^-50
println("crossed")
