"""
An error from Tuff. Its `cause` is the C status in lower case, such as `:shape`, `:index`, `:state`
or `:derivative`, and its `message` says what to do.
"""
struct TuffError <: Exception
    cause::Symbol
    message::String
end

Base.showerror(io::IO, error::TuffError) = print(io, "TuffError: ", error.message)

const CAUSES = Dict(
    getglobal(C, name) => Symbol(lowercase(chopprefix(String(name), "TUFF_ERROR_"))) for
    name in names(C; all=true) if startswith(String(name), "TUFF_ERROR_")
)

"The library's own message names Python's ways to convert a value."
const CONVERTED = "before this result was recorded, a value that depends on the variable became plain numbers, \
    by `Array`, or passed a test such as `x == 0` that fails nearby, so a part of the derivative may \
    be lost; use `collect` or a function form such as `Tuff.gradient`, or make the value a constant with \
    `Tuff.value` or `Tuff.detach`"

"""
The thread's last error, or the Julia exception that made a callback fail. A task changes threads
only where it yields, so nothing may yield between the failed call and this one.
"""
@noinline function last_error()
    cause = get(CAUSES, C.tuff_last_status(), :unknown)
    message = unsafe_string(C.tuff_last_error())
    error = TuffError(cause, cause == :derivative && occursin("converted to plain", message) ? CONVERTED : message)
    C.tuff_clear_error()
    return cause == :callback ? pop!(task_local_storage(), :tuff_exception, error) : error
end

"Passes on a status or a handle, or throws the error that it stands for."
check(status::C.tuff_status) = status == C.TUFF_OK ? nothing : throw(last_error())
check(handle::UInt64) = handle == 0 ? throw(last_error()) : handle

"Calls an entry point whose last parameter receives a `T`."
function receive(blank::T, entry, arguments...) where {T}
    out = Ref{T}(blank)
    check(entry(arguments..., out))
    return out[]
end

const BRANCH_ON_LANES = "`if`, `?:`, `&&`, `||` and `while` need one Bool, and this condition has \
    many lanes or belongs to a recorded body; use `ifelse`, `&`, `|`, `Tuff.cond`, `Tuff.while_loop` or `Tuff.iterate`"

is_branch_on_lanes(error) =
    error isa TypeError && error.expected === Bool && error.got isa Union{Traced{Bool},TuffArray{Bool}}

"A function whose type is hidden, so that the code around it is compiled once and not for each one."
struct Opaque
    f::Any
    Opaque(@nospecialize(f)) = new(f)
end

Base.@nospecializeinfer (opaque::Opaque)(@nospecialize(arguments...)) = opaque.f(arguments...)

"The part of a generator's state that drawing a number changes, and starting a task does not."
draws(random::Random.Xoshiro=copy(Random.default_rng())) = (random.s0, random.s1, random.s2, random.s3)

"Calls the user's code where the call stands for many, so that a random number would be the same in all."
Base.@nospecializeinfer function without_draws(@nospecialize(f), @nospecialize(arguments...))
    before = draws()
    result = f(arguments...)
    draws() == before || throw(TuffError(:state, "a function that is broadcast, or is a body, is called only once, \
        so its `rand` would give one number everywhere; use `Tuff.uniform`, or pass in an array from `Tuff.rand`"))
    return result
end

"Whether the running code is that of a broadcast, a body or a rule."
const ON_LANES = ScopedValue(false)

"Runs the user's code for many lanes at once."
Base.@nospecializeinfer function on_lanes(@nospecialize(f), @nospecialize(arguments...))
    return Base.ScopedValues.@with ON_LANES => true explaining_branches(f, arguments...)
end

"Calls the user's code, and gives a branch on a traced condition an error that names the cure."
Base.@nospecializeinfer function explaining_branches(@nospecialize(f), @nospecialize(arguments...))
    try
        return f(arguments...)
    catch error
        is_branch_on_lanes(error) ? throw(TuffError(:state, BRANCH_ON_LANES)) : rethrow()
    end
end
