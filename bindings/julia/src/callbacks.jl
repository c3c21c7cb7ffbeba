# Julia functions that the library calls: derivative rules, and functions that it cannot trace.

public attach_rule, host_call

"Roots what the library holds. A finalizer may take a spin lock, since it never yields."
const PAYLOADS = Base.Lockable(Dict{Ptr{Cvoid},Base.RefValue{Any}}(), Threads.SpinLock())

function new_payload(@nospecialize(content))
    cell = Ref{Any}(content)
    @lock PAYLOADS PAYLOADS[][pointer_from_objref(cell)] = cell
    return pointer_from_objref(cell)
end

drop_payload(payload::Ptr{Cvoid}) = (@lock PAYLOADS delete!(PAYLOADS[], payload); nothing)
payload_destructor() = @cfunction(drop_payload, Cvoid, (Ptr{Cvoid},))

"Calls `f(content)` for the library. An exception waits in the task until the library has returned."
function called_back(@nospecialize(f), payload::Ptr{Cvoid})::C.tuff_status
    try
        pinned(() -> invokelatest(f, unsafe_pointer_to_objref(payload)[]))
        return C.TUFF_OK
    catch error
        task_local_storage(:tuff_exception, error)
        return C.tuff_callback_fail("Julia threw a $(typeof(error))")
    end
end

"A structure of values, without them. A rule that held its inputs would keep their history alive."
struct Form
    layout::Layout
    is_array::Vector{Bool}
end

Form(leaves::Vector, layout::Layout) = Form(layout, Bool[x isa TuffArray for x in leaves])

"The values that the library lends to a callback."
function borrowed(form::Form, lent::Ptr{UInt64}, context::Context, from::Sources, lanes::Source)
    return map(eachindex(form.is_array)) do index
        handle = Handle(check(C.tuff_retain(unsafe_load(lent, index))), context, from)
        x = wrap(handle)
        x isa TuffArray && !form.is_array[index] ? Traced{element(x)}(with_source(handle, lanes)) : x
    end
end

function lent_context(handle::UInt64)
    owner = check(C.tuff_context_of(handle))
    return @something find_context(context -> context.handle == owner) error("the context has been collected")
end

struct Rule
    forward::Any
    reverse::Any
    inputs::Form
    outputs::Form
    "It was attached under `vmap` or in a loop, so what it gets cannot be read."
    is_in_program::Bool
end

function run_rule(rule::Rule, is_forward::Bool, inputs, input_count, outputs, seeds, results)
    context, from, lanes = lent_context(unsafe_load(inputs)), [Source(:derivative)], Source(:lanes)
    rule.is_in_program && push!(from, Source(:program))
    xs, ys = borrowed(rule.inputs, inputs, context, from, lanes), borrowed(rule.outputs, outputs, context, from, lanes)
    seeded, wanted, likes = is_forward ? (rule.inputs, rule.outputs, ys) : (rule.outputs, rule.inputs, xs)
    given = borrowed(seeded, seeds, context, from, lanes)
    opens_body = any(x -> describe(x.handle).is_in_body != 0, Any[xs; ys; given])
    recording(context, opens_body) do
        arguments = rebuild(rule.inputs.layout, xs), rebuild(rule.outputs.layout, ys), rebuild(seeded.layout, given)
        result = with_context(() -> on_lanes(is_forward ? rule.forward : rule.reverse, arguments...), context)
        for (index, (x, like)) in enumerate(zip(leaves_like(wanted.layout, result, "the result of a rule"), likes))
            handle = operand(context, element(like), x)
            opens_body || (handle = spread(handle, dims_of(like.handle)))
            unsafe_store!(results, check(C.tuff_retain(handle)), index)
        end
        for index in (length(xs) + 1):(is_forward ? 0 : input_count)
            unsafe_store!(results, check(C.tuff_full_like(unsafe_load(inputs, index), 0)), index)
        end
    end
end

for (name, is_forward) in ((:forward_rule, true), (:reverse_rule, false))
    @eval $name(payload, inputs, input_count, outputs, _, seeds, results) =
        called_back(rule -> run_rule(rule, $is_forward, inputs, input_count, outputs, seeds, results), payload)
    @eval rule_callback(::Val{$is_forward}) = @cfunction(
        $name, Int32, (Ptr{Cvoid}, Ptr{UInt64}, UInt64, Ptr{UInt64}, UInt64, Ptr{UInt64}, Ptr{UInt64})
    )
end

"The values' handles. Scalars all get the same lanes, so that a callback can treat each lane alone."
function lane_handles(values::Vector, context::Context)
    handles = handles_of(values, context)
    (in_body(context) || !any(has_lanes, values)) && return handles
    check_lanes_apart(values)
    dims = Broadcast.broadcast_shape(map(dims_of, handles)...)
    sources = origin_of(handles).sources
    return Handle[retained(dims_of(handle) == dims ? handle : spread(handle, dims), sources) for handle in handles]
end

"""
    attach_rule(output, inputs...; forward, reverse)

`output`, with derivatives that follow from those of `inputs` by the rule, however it was computed
from those; a derivative through anything else that it was computed from is an error. Give one
direction or both; a missing one is the transpose of the other.

- `forward(inputs, output, tangents)` returns the tangent of `output`.
- `reverse(inputs, output, cotangent)` returns a tuple with the cotangent of each input.

`inputs` and `tangents` are tuples. A rule is itself differentiated, to any order, so it must compute
from its arguments and not from values that it captures.
"""
function attach_rule(@nospecialize(output), @nospecialize(inputs...); forward=nothing, reverse=nothing)
    (xs, of_inputs), (ys, of_output) = flatten(inputs), flatten(output)
    (any(is_on_device, xs) || any(is_tracked, ys)) && !isempty(ys) || return detach(output)
    xs, ys = float_leaves(xs), float_leaves(ys)
    context = context_of([xs; ys])
    handles = lane_handles([xs; ys], context)
    rule = C.tuff_rule(;
        forward=forward === nothing ? C_NULL : rule_callback(Val(true)),
        reverse=reverse === nothing ? C_NULL : rule_callback(Val(false)),
        payload=new_payload(Rule(forward, reverse, Form(xs, of_inputs), Form(ys, of_output), IN_PROGRAM[])),
        destroy=payload_destructor(),
    )
    given, computed = handles[1:length(xs)], handles[(length(xs) + 1):end]
    # The output was computed from each input before it was spread, so that is an input too, which the rule ignores.
    append!(given, [x.handle for (x, wide) in zip(xs, given) if is_on_device(x) && dims_of(x.handle) != dims_of(wide)])
    results = record_list(C.tuff_attach_rule, length(ys), Ref(rule), given, length(given), computed, length(ys))
    return rebuild(of_output, Any[rewrap(y, handle) for (y, handle) in zip(ys, results)])
end

const LentArrays = Ptr{C.tuff_host_array}

struct HostFunction
    f::Any
    inputs::Layout
    outputs::Layout
    by_lane::Bool
end

"The library's memory, for the length of a callback."
function lent_array(array::C.tuff_host_array)
    dims = ntuple(axis -> Int(unsafe_load(array.dims, array.rank + 1 - axis)), array.rank)
    return unsafe_wrap(Array, Ptr{ELEMENT_TYPES[array.dtype]}(array.data), dims)
end

function run_host_function(host::HostFunction, inputs::Vector, outputs::Vector)
    function call(arguments)
        result = host.f(rebuild(host.inputs, arguments)...)
        return host_leaves(host.outputs, result)
    end
    if host.by_lane
        for lane in eachindex(outputs[1]), (output, x) in zip(outputs, call(Any[input[lane] for input in inputs]))
            output[lane] = x
        end
        return
    end
    for (output, x) in zip(outputs, call(Any[ndims(input) == 0 ? input[] : copy(input) for input in inputs]))
        size(x) == size(output) ||
            throw(DimensionMismatch("the host function returned size $(size(x)) where `like` has $(size(output))"))
        output .= x
    end
end

"The parts of `result` that stand where `layout` has leaves, for which it has numbers or host arrays."
function host_leaves(layout::Layout, @nospecialize(result))
    layout.kind == :leaf && return Any[result]
    layout.kind == :fixed && return Any[]
    parts = result isa Union{Tuple,NamedTuple,AbstractArray} ? collect(Any, result) :
            result isa AbstractDict ? Any[result[key] for key in layout.detail] :
            Any[getfield(result, field) for field in 1:nfields(result)]
    length(parts) == length(layout.parts) && (layout.kind != :named || keys(result) == layout.detail) ||
        throw(TuffError(:invalid_argument, "the host function's result must have the form $(outline(layout))"))
    return reduce(vcat, map(host_leaves, layout.parts, parts); init=Any[])
end

function host_function(payload, inputs, input_count, outputs, output_count)
    lent(arrays, count) = Any[lent_array(unsafe_load(arrays, index)) for index in 1:count]
    return called_back(host -> run_host_function(host, lent(inputs, input_count), lent(outputs, output_count)), payload)
end

"""
    host_call(f, inputs...; like = inputs[1])

Records a call of a Julia function that Tuff cannot trace; it runs when its result is first needed.
`f` gets plain numbers and `Array`s, and returns them in the structure, types and sizes of `like`.
Inside a broadcast it is called for each lane. The result has no derivative until
[`attach_rule`](@ref) gives it one.
"""
function host_call(@nospecialize(f), @nospecialize(inputs...); like=first(inputs))
    (xs, of_inputs), (ys, of_like) = flatten(inputs), flatten(like)
    any(is_on_device, xs) || return f(value(inputs)...)
    context = context_of([xs; ys])
    handles = lane_handles([xs; ys], context)
    host = C.tuff_host_function(;
        call=@cfunction(host_function, Int32, (Ptr{Cvoid}, LentArrays, UInt64, LentArrays, UInt64)),
        payload=new_payload(HostFunction(f, of_inputs, of_like, any(has_lanes, [xs; ys]))),
        destroy=payload_destructor(),
    )
    given, likes = handles[1:length(xs)], handles[(length(xs) + 1):end]
    results = record_list(C.tuff_host_call, length(ys), Ref(host), given, length(xs), likes, length(ys))
    # Storing its result fails if a capture has entered that, but a derivative alone would never call `f`.
    if any(handle -> any(source -> source.kind in (:derivative, :variable), handle.sources), reachable_handles(f))
        allocating(() -> perform(C.tuff_eval, results, length(results)), context)
    end
    return rebuild(of_like, Any[rewrap(y, handle) for (y, handle) in zip(ys, results)])
end
