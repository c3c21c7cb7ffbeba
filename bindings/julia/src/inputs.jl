# Plain numbers as the inputs of a frozen function.
#
# While the function records, an `Input` stands for each, and acts as the number that it is now.
# Through arithmetic, and where it meets a traced value, it stays an input. Whatever else is asked of
# it is answered on the host, and the recording then serves only calls that give the same answer.

"Names one of a call's numbers or, after them, the value of a step."
struct Place
    index::Int
    "Which element, if the value is a packed array; else 0."
    element::Int
end

Place(index::Int) = Place(index, 0)

"The value of a step that threw, which the function may have caught."
struct Failure
    type::DataType
end

struct Step
    f::Any
    operands::Vector{Any}
    is_question::Bool
    expected::Any
end

"What the host did with a call's numbers. It has their values until the function returns."
mutable struct Tape
    const steps::Vector{Step}
    values::Union{Vector{Any},Nothing}
end

"Without a tape it is a constant, or a number that the plain call would have read from the device."
struct Input{T} <: Real
    traced::Traced{T}
    tape::Union{Tape,Nothing}
    place::Place
end

Input{T}(x::Real) where {T} = Input(Traced{T}(convert(T, x)), nothing, Place(0))
Input{T}(x::Input{T}) where {T} = x

"`x` as a plain number, or as what stands for one while a frozen function records."
as_host(x::Traced) = is_freezing() && is_on_device(x) ? Input(x, nothing, Place(0)) : read_value(x)

is_unknown(x) = x isa Input && x.tape === nothing && is_on_device(x.traced)

values_of(tape::Tape) = @something tape.values throw(
    TuffError(:state, "the number is an input of a frozen function that has returned"))

looked_up(@nospecialize(x), values::Vector{Any}) =
    !(x isa Place) ? x : x.element == 0 ? values[x.index] : values[x.index][x.element]
call_on(@nospecialize(f), operands::Vector{Any}, values::Vector{Any}) =
    f(Any[looked_up(x, values) for x in operands]...)

"The values for another call's numbers, or `nothing` if the recording does not serve it."
function replayed(tape::Tape, numbers::Vector{Any})
    values = copy(numbers)
    for step in tape.steps
        found = try
            call_on(step.f, step.operands, values)
        catch error
            error isa InterruptException ? rethrow() : Failure(typeof(error))
        end
        push!(values, found)
        (step.is_question || found isa Failure ? found : nothing) === step.expected || return nothing
    end
    return values
end

"Calls `f` on the present values of `operands`. Gives the result, and the tape and the place that it has."
function take_step(@nospecialize(f), operands::Vector{Any}, is_question::Bool)
    tape, values = nothing, Any[]
    for (index, x) in enumerate(operands)
        x isa Input || continue
        x.tape === nothing || ((tape, values) = (x.tape, values_of(x.tape)))
        operands[index] = x.tape === nothing ? read_value(x.traced) : x.place
    end
    tape === nothing && return f(operands...), nothing, Place(0)
    found = try
        call_on(f, operands, values)
    catch error
        push!(tape.steps, Step(f, operands, true, Failure(typeof(error))))
        push!(values, nothing)
        rethrow()
    end
    push!(tape.steps, Step(f, operands, is_question, is_question ? found : nothing))
    return found, tape, Place(length(push!(values, found)))
end

ask(@nospecialize(f), @nospecialize(operands...)) = take_step(f, Any[operands...], true)[1]

"`f` of `operands`, as an input. It takes plain numbers and traced ones."
function computed(f::F, operands::Vararg{Any,N}) where {F,N}
    _, tape, place = any(is_unknown, operands) ? (nothing, nothing, Place(0)) : take_step(f, Any[operands...], false)
    return Input(f(map(x -> x isa AbstractIrrational ? x : Traced(x), operands)...), tape, place::Place)
end

read_value(x::Input{T}) where {T} = ask(identity, x)::T

"A plain number or an input as a `T`, which must hold it if it is an integer type."
host_as(T::Type, x::Real) = convert(T, read_value(x))

function host_as(::Type{T}, x::Input{S}) where {T,S}
    T === S && return x
    T <: Integer && is_unknown(x) && return convert(T, read_value(x))
    return computed(number -> number isa Traced ? Traced{T}(number) : convert(T, number), x)
end

element(::Type{Input{T}}) where {T} = T
handle_in(context::Context, x::Input) = handle_in(context, x.traced)
with_host_type(::Type{T}, ::Type{Input{S}}) where {T,S} = with_host_type(T, S)
Traced{T}(x::Input{S}) where {T,S} = T === S ? x.traced : Traced{T}(host_as(T, x))

# Base's functions of a `Real` promote it or call `float`, and so ask for its value.
Base.promote_rule(::Type{Input{T}}, ::Type{S}) where {T,S<:Real} = promote_type(T, S)
Base.promote_rule(::Type{S}, ::Type{Input{T}}) where {S<:AbstractIrrational,T} = promote_type(T, S)
Base.convert(::Type{T}, x::Input) where {T<:Union{AbstractFloat,Integer,Rational}} = convert(T, read_value(x))
Base.AbstractFloat(x::Input) = is_unknown(x) ? float(x.traced) : float(read_value(x))
Base.Integer(x::Input) = Integer(read_value(x))
Base.Bool(x::Input) = Bool(read_value(x))
Base.to_index(x::Input) = Base.to_index(read_value(x))
Base.hash(x::Input, seed::UInt) = hash(read_value(x), seed)
Base.show(io::IO, x::Input) = show(io, read_value(x))
Base.print(io::IO, x::Input) = print(io, read_value(x))

for T in Base.uniontypes(Numeric)
    @eval Base.$(nameof(T))(x::Input) = host_as($T, x)
end

for name in (:eps, :floatmin, :floatmax, :typemin, :typemax)
    @eval Base.$name(::Type{Input{T}}) where {T} = $name(T)
end

"`f` of `operands` on the host, or on the device if only that has one of them."
answer(@nospecialize(f), @nospecialize(operands...)) =
    any(is_unknown, operands) ? computed(f, operands...) : ask(f, operands...)

for name in (:isnan, :isinf, :isfinite, :isinteger, :iseven, :isodd, :signbit, :eps, :~)
    @eval Base.$name(x::Input) = ask($name, x)
end

Base.sign(x::Input) = answer(sign, x)
Base.round(x::Input, mode::RoundingMode=RoundNearest; options...) = answer(x -> round(x, mode; options...), x)
Base.round(::Type{T}, x::Input, mode::RoundingMode) where {T<:Integer} = ask(round, T, x, mode)

beside_inputs(types...) = [(Input, Input); [(Input, T) for T in types]; [(T, Input) for T in types]]

for (A, B) in beside_inputs(Bits, Float)
    for name in (:(==), :<, :<=, :isless, :isequal, :&, :|, :xor, :<<, :>>, :>>>)
        @eval Base.$name(a::$A, b::$B) = ask($name, a, b)
    end
    for name in (:^, :div, :fld, :cld, :rem, :mod, :atan, :hypot)
        @eval Base.$name(a::$A, b::$B) = answer($name, a, b)
    end
end
Base.:(:)(first::Input{T}, last::Input{T}) where {T} = ask(:, first, last)
Base.:(:)(first::Input{T}, step::Input{T}, last::Input{T}) where {T} = ask(:, first, step, last)

# These round on a device as they do on the host.
for name in (:+, :-, :*, :/, :min, :max), (A, B) in beside_inputs(Bits, Float, AbstractIrrational)
    @eval Base.$name(a::$A, b::$B) = computed($name, a, b)
end
Base.:-(x::Input) = computed(-, x)
Base.abs(x::Input) = computed(abs, x)
Base.rem(x::Input{<:Whole}, ::Type{T}) where {T<:Whole} = computed(x -> x % T, x)
Base.literal_pow(::typeof(^), x::Input, ::Val{2}) = x * x
Base.literal_pow(::typeof(^), x::Input, ::Val{3}) = x * x * x

# Where a traced number has a method of its own for a plain one.
Base.:*(a::Traced{Bool}, b::Input{<:Float}) = a * b.traced
Base.:*(a::Input{<:Float}, b::Traced{Bool}) = b * a
Base.:^(x::Traced, n::Input{<:Whole}) = x^read_value(n)
mask(compare, a::Traced{<:Whole}, b::Input{<:Whole}) = mask(compare, a, b.traced)
mask(compare, a::Input{<:Whole}, b::Traced{<:Whole}) = mask(compare, a.traced, b)

for name in (:<<, :>>, :>>>)
    @eval Base.$name(x::Traced{<:Whole}, count::Input{<:Whole}) = $name(x, count.traced)
    @eval Base.$name(x::Input{<:Whole}, count::Traced{<:Whole}) = $name(x.traced, count)
end
