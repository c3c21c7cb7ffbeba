# Tasks record, call back, collect each other's garbage and cancel, and the process ends with work queued.
using Tuff

cube(x) = Tuff.attach_rule(x^3, x; forward=((x,), _, (dx,)) -> (yield(); 3x^2 * dx))
doubled(x) = Tuff.while_loop((i, _) -> i < 1, (i, v) -> (yield(); (i + 1, 2v)), (0, x))[2]

const ALIVE = map(ARGS) do device
    Tuff.with_context(Tuff.Context(device)) do
        @sync for task in 1:4
            Threads.@spawn for step in 1:10
                @assert Tuff.derivative(x -> doubled(cube(x)), step) == 6step^2
                step % 4 == task - 1 && GC.gc(false)
            end
        end
        queued = sin.(Tuff.variable(TuffArray(1.0:1e5)))
        Tuff.evaluate(queued)
        (queued, cube(Tuff.variable(1.0)))
    end
end

Tuff.with_context(Tuff.Context("cpu")) do
    endless = Tuff.while_loop(v -> v > -2, v -> (sin(v),), (Tuff.variable(1.0),))[1]
    reading = Threads.@spawn Tuff.value(endless)
    while !istaskdone(reading)
        Tuff.cancel()
        sleep(0.01)
    end
    @assert occursin("cancelled", sprint(showerror, reading.result))
end
println("done")
