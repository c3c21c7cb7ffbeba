# When values are computed, and when they are freed.

public evaluate, value, scope, release!, pin!, unpin!, reset!, detach!

"Something of the library's that is not an array. It has a field `handle`."
abstract type Object end

join_origin(origin::Origin, object::Object) = join_origin(origin, object.handle)
context(object::Object) = object.handle.context
Base.broadcastable(object::Object) = Ref(object)

array_handles(@nospecialize(x)) = Handle[leaf.handle for leaf in leaves_of(x) if is_on_device(leaf)]

"""
    evaluate(x...)

Computes every value in `x...` together, in as few kernels as it can, without waiting for the device.
"""
function evaluate(@nospecialize(values...))
    handles = array_handles(values)
    for context in unique(handle.context for handle in handles)
        own = filter(handle -> handle.context === context, handles)
        allocating(() -> perform(C.tuff_eval, own, length(own)), context)
    end
end

"""
    value(x)

`x` with each traced number read as a plain one, and each `TuffArray` as an `Array`. The result
carries no derivative. `x` may be any structure.
"""
function value(@nospecialize(x))
    leaves, layout = flatten(x)
    any(is_on_device, leaves) && !any(has_lanes, leaves) && evaluate(leaves)
    any(leaf -> leaf isa Union{Value,Input}, leaves) || return x
    return rebuild(layout, Any[read_value(leaf) for leaf in leaves])
end
value(x::Value) = read_value(x)

"Every handle that can be reached from `root`, through closures and objects too."
function reachable_handles(@nospecialize(root))
    seen, waiting, handles = IdSet{Any}(), Any[root], IdSet{Handle}()
    while !isempty(waiting)
        x = pop!(waiting)
        (isbits(x) || x isa Union{Type,Module,Task,Context} || x in seen) && continue
        push!(seen, x)
        if x isa Handle
            push!(handles, x)
        elseif x isa Union{Array,Memory}
            isbitstype(eltype(x)) || append!(waiting, (x[i] for i in eachindex(x) if isassigned(x, i)))
        else
            append!(waiting, (getfield(x, i) for i in 1:nfields(x) if isdefined(x, i)))
        end
    end
    return handles
end

"""
    scope(f)

Calls `f()`, and then frees at once every value that was made in it, but those that its result
holds. It covers the tasks that `f` starts, and no others. Scopes nest.
"""
function scope(@nospecialize(f))
    inner, kept = Scope(ReentrantLock(), WeakRef[], 1024, true), IdSet{Handle}()
    try
        result = with(Opaque(f), SCOPE => inner)
        kept = reachable_handles(result)
        return result
    finally
        close_scope!(inner, kept)
    end
end

function close_scope!(scope::Scope, kept::IdSet{Handle})
    @lock scope.lock scope.is_open = false
    outer = SCOPE[]
    for made in Iterators.reverse(scope.made)
        handle = made.value
        handle === nothing && continue
        handle in kept ? (outer === nothing || adopt!(outer, handle)) : release(handle)
    end
    empty!(scope.made)
end

"Frees every value and object in `x` now, without waiting for the garbage collector."
release!(@nospecialize(x)) = foreach(release, reachable_handles(x))

"Makes every [`reset!`](@ref) keep the values in `x`, which it returns."
pin!(x) = (foreach(handle -> perform(C.tuff_pin, handle), array_handles(x)); x)

"Undoes [`pin!`](@ref)."
unpin!(x) = (foreach(handle -> perform(C.tuff_unpin, handle), array_handles(x)); x)

"""
    reset!(context = context(); keep = ())

Evaluates the values in `keep`, the pinned ones and those that objects hold, and cuts their history.
Every other value of the context is freed, and using one is an error. Compiled kernels stay.
"""
function reset!(context::Context=context(); keep=())
    handles = array_handles(keep)
    perform(C.tuff_graph_reset, context, handles, length(handles))
end

"Makes every existing value a constant to later derivatives. Variables stay variables."
detach!(context::Context=context()) = perform(C.tuff_graph_detach, context)
