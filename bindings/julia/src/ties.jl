# Tests of equality that hold only at the point where a derivative is taken.
#
# `x == 0 ? 0 : 3x` has the slope 3, but the branch that runs at 0 has the slope 0, and generic code
# is full of such short cuts. So a function that meets one of these ties is called a second time with
# its ties broken, as they are at every point nearby. If that gives the same result, it is the one to
# differentiate. If not, the function jumps or has a removable singularity, and that is an error.

"One call of a function that is being differentiated."
mutable struct Trial
    const outer::Union{Trial,Nothing}
    const source::Source
    const variables::Vector
    "How many times the result is differentiated for `variables`."
    const order::Int
    const breaks_ties::Bool
    "Ends a loop that only a tie would end."
    const most_tests::Int
    tests::Int
    has_tie::Bool
end

const TRIAL = ScopedValue{Union{Trial,Nothing}}(nothing)

"The calls that are running, from the innermost."
function trials()
    found, trial = Trial[], TRIAL[]
    while trial !== nothing
        trial = last(push!(found, trial)).outer
    end
    return found
end

const TIE_CURE = "compare `Tuff.value(x)` if that branch has the right derivatives, or use a series near the point"

throw_tie(what::String) = throw(TuffError(:derivative, "a test such as `x == 0` or `iszero(x)` holds only at the \
    point where the derivative is taken, and $what; $TIE_CURE"))

"The result of `f()`, by the branches that it takes around the present values of `variables`."
function around_ties(@nospecialize(f), source::Source, variables::Vector; order::Int=1)
    random = copy(Random.default_rng())
    plain = Trial(TRIAL[], source, variables, order, false, typemax(Int), 0, false)
    y = with(Opaque(f), TRIAL => plain)
    plain.has_tie || return y
    copy!(Random.default_rng(), random)
    return Base.inferencebarrier(with_ties_broken)(f, y, plain)
end

function with_ties_broken(@nospecialize(f), @nospecialize(y), plain::Trial)
    broken = Trial(plain.outer, plain.source, plain.variables, plain.order, true, 1000 + 100plain.tests, 0, false)
    nearby = try
        with(Opaque(f), TRIAL => broken)
    catch error
        error isa InterruptException || broken.tests > broken.most_tests ? rethrow() :
        throw_tie("the function's other branch throws a $(typeof(error))")
    end
    is_same_result(y, nearby) || throw_tie("the function's other branch does not give the same result")
    return nearby
end

function is_same_result(@nospecialize(a), @nospecialize(b))
    (left, of_left), (right, of_right) = flatten(a), flatten(b)
    of_left == of_right && !any(is_symbolic, left) && !any(is_symbolic, right) || return false
    evaluate(left, right)
    return all(zip(left, right)) do (x, y)
        unit = eps(float(element(x)))
        size(x) == size(y) && isapprox(read_value(x), read_value(y); rtol=sqrt(unit), atol=64unit, nans=true)
    end
end

"The answer to a test of `a` and `b` for equality, whose values are equal if `holds`."
equality(holds::Traced{Bool}, a, b) = holds

function equality(holds::Bool, a, b)
    from = merged(float_sources(a), float_sources(b))
    # The dynamic call keeps all that follows from being compiled for each pair of types.
    return isempty(from) ? holds : Base.inferencebarrier(tracked_equality)(holds, a, b, from)::Bool
end

function tracked_equality(holds::Bool, @nospecialize(a), @nospecialize(b), from::Sources)
    trial = TRIAL[]
    if trial !== nothing && (trial.tests += 1) > trial.most_tests
        throw_tie("the function does not end without it")
    end
    (holds && a !== b) || return holds
    related = filter(trial -> trial.source in from, trials())
    isempty(related) && return tie_outside_trials(a, b, from)
    (trial.has_tie && !trial.breaks_ties) || (part_nearby(a, b, related) || return true)
    trial.has_tie = true
    return !trial.breaks_ties
end

float_sources(x) = is_on_device(x) && element(x) <: Float ? sources(x) : NO_SOURCES

"Whether two equal values differ in a derivative that can be asked for."
function part_nearby(a, b, related::Vector{Trial})
    gap = a .- b
    has_derivative(gap) || return false
    has_derivative(gap, Handle[x.handle for trial in related for x in trial.variables]) && return true
    try
        return slopes_differ(a, b, related)
    catch error
        return error isa TuffError && error.cause == :derivative || rethrow()
    end
end

function slopes_differ(a, b, related::Vector{Trial})
    # Each derivative of `a` is followed by that of `b`. A random direction stands for all of them.
    terms, random = Any[as_float(a), as_float(b)], Random.Xoshiro(0)
    for trial in related, _ in 1:trial.order
        direction = Any[1 .+ (x isa Real ? Base.rand(random) : Base.rand(random, size(x)...)) for x in trial.variables]
        append!(terms, push_forward(terms, trial.variables, direction))
    end
    found = map(read_value, (evaluate(terms); terms[3:end]))
    rtol = 16eps(element(is_on_device(a) ? terms[1] : terms[2]))
    return !all(k -> isapprox(found[k], found[k + 1]; rtol), 1:2:length(found))
end

"No function can be called again here, so the test holds, and a derivative that relies on it is an error."
function tie_outside_trials(a, b, from::Sources)
    a isa Real && has_derivative(a - b) || return true
    any(source -> source.kind === :derivative && source.identity.process != PROCESS[], from) &&
        throw_tie("the function that is differentiated runs in another process")
    foreach(x -> x isa Traced && note_conversion(x), (a, b))
    return true
end

for (A, B) in pairings(Real, AbstractIrrational)
    @eval Base.:(==)(a::$A, b::$B) = equality(decided(mask(==, a, b)), a, b)
    @eval Base.:!=(a::$A, b::$B) = (holds = decided(mask(!=, a, b)); holds isa Bool ? !equality(!holds, a, b) : holds)
end

for (A, B) in pairings(Real, AbstractFloat)
    @eval Base.isequal(a::$A, b::$B) = equality(isequal(read_value(a), read_value(b)), a, b)
end

Base.hash(x::Traced, seed::UInt) = hash(read_value(x), seed)

# Being close holds nearby too, but for being close to zero with no `atol`.
for (A, B) in pairings(Real)
    @eval function Base.isapprox(a::$A, b::$B; atol::Real=0, options...)
        x, y = read_value(a), read_value(b)
        x == y == atol == 0 && return a == b
        return isapprox(x, y; atol=read_value(atol), map(read_value, values(options))...)
    end
end

for (A, B) in ((TuffArray, TuffArray), (TuffArray, AbstractArray), (AbstractArray, TuffArray))
    @eval Base.:(==)(a::$A, b::$B) = value(a) == value(b) && (TRIAL[] === nothing || equality(true, promoted(a, b)...))
end
Base.iszero(x::TuffArray) = x == zero(x)
