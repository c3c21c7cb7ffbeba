public Optimizer, SGD, Adam, AdamW, RMSProp, parameters, set_parameters!, moments, set_moments!, take_rows!
public setting, adjust!, step!, steps, to_bytes, from_bytes

const SETTINGS = (
    rate=C.TUFF_SETTING_RATE, lower=C.TUFF_SETTING_LOWER, upper=C.TUFF_SETTING_UPPER,
    weight_decay=C.TUFF_SETTING_WEIGHT_DECAY, momentum=C.TUFF_SETTING_MOMENTUM,
    beta1=C.TUFF_SETTING_BETA1, beta2=C.TUFF_SETTING_BETA2, epsilon=C.TUFF_SETTING_EPSILON,
    uniform=C.TUFF_SETTING_UNIFORM, sparse=C.TUFF_SETTING_SPARSE,
)

const METHODS = (
    SGD=C.TUFF_METHOD_SGD, Adam=C.TUFF_METHOD_ADAM, AdamW=C.TUFF_METHOD_ADAMW, RMSProp=C.TUFF_METHOD_RMSPROP,
)

"""
Parameters, and the state with which [`step!`](@ref) moves them against their gradients. Make one with
[`SGD`](@ref), [`Adam`](@ref), [`AdamW`](@ref) or [`RMSProp`](@ref). It survives a reset, and a
serialised one goes on bit for bit.
"""
struct Optimizer <: Object
    handle::Handle
    layout::Layout
end

function Optimizer(method::Integer, @nospecialize(initial); rate, settings...)
    leaves, layout = flatten(initial)
    context = context_of(leaves)
    optimizer = Optimizer(record(C.tuff_optimizer_create, context, method), layout)
    for (x, its_rate) in zip(leaves, by_parameter(optimizer, rate))
        perform(C.tuff_optimizer_add, optimizer.handle, handle_in(context, as_float(x)), its_rate)
    end
    return adjust!(optimizer; settings...)
end

for name in keys(METHODS)
    own = name == :SGD ? "`momentum`" : "`$(name == :RMSProp ? :momentum : :beta1)`, `beta2`, `epsilon`, `uniform`"
    meaning = """
            $name(initial; rate, settings...)

        An [`Optimizer`](@ref) whose parameters start as `initial`: a `TuffArray`, a number or any
        structure of them. The settings are $own, `weight_decay`, `sparse`, and the bounds `lower` and
        `upper`. Each, like `rate`, is one number or a structure like the parameters'. With
        `sparse = true`, a step leaves alone each slice along the last axis whose gradient is zero.
        """
    @eval @doc $meaning $name(initial; settings...) = Optimizer(METHODS.$name, initial; settings...)
end

leaf_count(layout::Layout) = layout.kind == :leaf ? 1 : sum(leaf_count, layout.parts; init=0)

"A setting's value for each parameter. In a tuple, named or not, one number may serve a whole part."
by_parameter(optimizer::Optimizer, given) = by_parameter(optimizer.layout, given)
function by_parameter(layout::Layout, @nospecialize(given))
    given isa Real && return Base.fill(given, leaf_count(layout))
    has_its_parts = given isa NamedTuple ? layout.kind == :named && keys(given) == layout.detail :
        given isa Tuple && layout.kind == :tuple && length(given) == length(layout.parts)
    has_its_parts || return leaves_like(layout, given, "a setting")
    return Any[number for (part, own) in zip(layout.parts, given) for number in by_parameter(part, own)]
end

describe(optimizer::Optimizer) = receive(C.tuff_optimizer_info(), C.tuff_optimizer_describe, optimizer.handle)

"The library's numbers for the parameters."
numbers(optimizer::Optimizer) = 0:(Int(describe(optimizer).count) - 1)

"How many steps an optimiser has taken."
function steps(optimizer::Optimizer)
    is_freezing() && throw(TuffError(:state, "a frozen function's replays would not count on; pass the number in"))
    return Int(describe(optimizer).steps)
end

"Changes settings, as in `adjust!(optimizer; rate = 0.01)`. Only `uniform` and `sparse` compile a new kernel."
function adjust!(optimizer::Optimizer; settings...)
    for (name, given) in settings, (index, number) in zip(numbers(optimizer), by_parameter(optimizer, given))
        perform(C.tuff_optimizer_set, optimizer.handle, index, chosen(SETTINGS, name, "a setting"), number)
    end
    return optimizer
end

"A setting, such as `:rate`, of each parameter."
function setting(optimizer::Optimizer, name::Symbol)
    code = chosen(SETTINGS, name, "a setting")
    found = [receive(0.0, C.tuff_optimizer_get, optimizer.handle, index, code) for index in numbers(optimizer)]
    return rebuild(optimizer.layout, found)
end

parameter(optimizer::Optimizer, index::Int) =
    wrap(retained(record(C.tuff_optimizer_parameter, optimizer.handle, index), FROM_VARIABLE))

parameter_leaves(optimizer::Optimizer) = Any[parameter(optimizer, index) for index in numbers(optimizer)]

"The present parameters, as variables in the structure that they were given in. Each step makes new ones."
parameters(optimizer::Optimizer) = rebuild(optimizer.layout, parameter_leaves(optimizer))

"A handle for each parameter, of the type that `type_for` gives for the parameter's type and its value."
function like_parameters(optimizer::Optimizer, @nospecialize(given), what::AbstractString, type_for=(T, _) -> T)
    pairs = zip(parameter_leaves(optimizer), seeds_like(optimizer.layout, given, what))
    return Handle[operand(context(optimizer), type_for(element(like), x), x) for (like, x) in pairs]
end

"A wider gradient of a `Float16` parameter stays wide, since `Float16` would round a small one to 0."
gradient_type(T::Type, gradient) = T === Float16 && element(gradient) !== Float16 ? Float32 : T

"Gives the parameters other values. They keep their momentum."
function set_parameters!(optimizer::Optimizer, @nospecialize(values))
    for (index, handle) in zip(numbers(optimizer), like_parameters(optimizer, values, "the parameters"))
        perform(C.tuff_optimizer_set_parameter, optimizer.handle, index, handle)
    end
    return optimizer
end

moment_leaves(optimizer::Optimizer, which::Integer) =
    Any[wrap(record(C.tuff_optimizer_moment, optimizer.handle, index, which - 1)) for index in numbers(optimizer)]

"""
A tuple of the velocity, or Adam's mean gradient, and then, but for SGD, the mean squared gradient. Each
has the parameters' structure, with `Float32` for `Float16`. Adam's are those before its correction of bias.
"""
moments(optimizer::Optimizer) =
    Tuple(rebuild(optimizer.layout, moment_leaves(optimizer, which)) for which in 1:describe(optimizer).moments)

"Gives the [`moments`](@ref) other values."
function set_moments!(optimizer::Optimizer, @nospecialize(values::Tuple))
    count = describe(optimizer).moments
    length(values) == count || throw(ArgumentError("the optimiser has $count moments, not $(length(values))"))
    for (which, given) in enumerate(values)
        pairs = zip(moment_leaves(optimizer, which), seeds_like(optimizer.layout, given, "a moment"))
        for (index, (like, x)) in zip(numbers(optimizer), pairs)
            handle = operand(context(optimizer), element(like), x)
            perform(C.tuff_optimizer_set_moment, optimizer.handle, index, which - 1, handle)
        end
    end
    return optimizer
end

"""
    take_rows!(optimizer, rows; only = true)

Keeps, drops, copies or reorders the parameters' slices along their last axis, together with their
moments. `rows` names the old slice for each new one, or is a mask of those to keep. `only` is a
structure with a `Bool` for each parameter, which says whether it takes part.
"""
function take_rows!(optimizer::Optimizer, rows::AbstractVector; only=true)
    own = context(optimizer)
    pairs = zip(numbers(optimizer), by_parameter(optimizer, only))
    indices = UInt64[index for (index, takes_part) in pairs if takes_part]
    chosen = TuffArray(rows; context=own)
    handles = Base.fill(element(chosen) === Bool ? chosen.handle : offsets(own, chosen), length(indices))
    allocating(own) do
        perform(C.tuff_optimizer_take_rows, optimizer.handle, indices, handles, length(indices))
    end
    return optimizer
end

"A step gives parameters with no history, so a function form around it would find a derivative of 0."
function check_outside_forms(handles::Vector{Handle})
    for trial in trials()
        trial.source.kind === :derivative && any(handle -> trial.source in handle.sources, handles) &&
            throw(TuffError(:derivative, "no derivative passes through `step!`, and this step depends on a variable \
                of the derivative around it; detach that value, or write the step as `p - rate * gradient`"))
    end
end

"""
    step!(loss, optimizer)
    step!(optimizer, gradients; also = ())

Takes one step. The first form differentiates `loss(parameters(optimizer))` and returns its value
from before the step, without waiting for it; a loss that depends on no parameter, or only on those
of an earlier step, is an error. The second computes the values in `also` with the step.
"""
function step!(optimizer::Optimizer, @nospecialize(gradients); also=())
    handles, others = like_parameters(optimizer, gradients, "the gradients", gradient_type), array_handles(also)
    check_outside_forms(handles)
    allocating(context(optimizer)) do
        perform(C.tuff_optimizer_step, optimizer.handle, handles, length(handles), others, length(others))
    end
    return optimizer
end

function step!(@nospecialize(loss), optimizer::Optimizer)
    present = parameter_leaves(optimizer)
    y = around_ties(only(FROM_VARIABLE), present) do
        with_context(() -> loss(rebuild(optimizer.layout, present)), context(optimizer))
    end
    before, own = detach(y), context(optimizer)
    handle, also = handle_in(own, as_loss(y)), array_handles(before)
    check_outside_forms([handle])
    allocating(own) do
        recording(() -> perform(C.tuff_optimizer_descend, optimizer.handle, handle, also, length(also)), own, false)
    end
    return before
end

function Base.show(io::IO, optimizer::Optimizer)
    (; method, count, steps) = describe(optimizer)
    print(io, "Tuff.", findfirst(==(method), METHODS), "(", count, " parameters, ", steps, " steps)")
end

"An optimiser's parameters, settings and state, in the format that all of Tuff's versions and languages share."
to_bytes(optimizer::Optimizer) = blob_bytes(C.tuff_optimizer_export, optimizer.handle)

"""
    from_bytes(Optimizer, bytes; context = context())

An optimiser that goes on from where the one in [`to_bytes`](@ref) was. Its parameters are a tuple.
"""
function from_bytes(::Type{Optimizer}, bytes::AbstractVector{UInt8}; context::Context=context())
    handle = record(C.tuff_optimizer_import, context, convert(Vector{UInt8}, bytes), length(bytes))
    count = receive(C.tuff_optimizer_info(), C.tuff_optimizer_describe, handle).count
    return Optimizer(handle, Layout(:tuple, nothing, [Layout(:leaf) for _ in 1:count]))
end

function Serialization.serialize(stream::AbstractSerializer, optimizer::Optimizer)
    bytes = to_bytes(optimizer)
    serialize_type(stream, Optimizer)
    # With the variables, a value in the same stream is known to come from an earlier parameter.
    serialize(stream, (context(optimizer), bytes, optimizer.layout, handles_of(parameter_leaves(optimizer))...))
end

function Serialization.deserialize(stream::AbstractSerializer, ::Type{Optimizer})
    context, bytes, layout, variables... = deserialize(stream)
    optimizer = Optimizer(from_bytes(Optimizer, bytes; context).handle, layout)
    for (index, variable) in zip(numbers(optimizer), variables)
        perform(C.tuff_optimizer_set_parameter, optimizer.handle, index, variable)
    end
    return optimizer
end
