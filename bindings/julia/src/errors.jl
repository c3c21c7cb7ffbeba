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

"""
The thread's last error, or the Julia exception that made a callback fail. A task changes threads
only where it yields, so nothing may yield between the failed call and this one.
"""
@noinline function last_error()
    cause = get(CAUSES, C.tuff_last_status(), :unknown)
    error = TuffError(cause, unsafe_string(C.tuff_last_error()))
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
    many lanes or belongs to a recorded body; use `ifelse`, `&`, `|`, `Tuff.cond` or `Tuff.while_loop`"

is_branch_on_lanes(error) =
    error isa TypeError && error.expected === Bool && error.got isa Union{Traced{Bool},TuffArray{Bool}}

"A function whose type is hidden, so that the code around it is compiled once and not for each one."
struct Opaque
    f::Any
    Opaque(@nospecialize(f)) = new(f)
end

Base.@nospecializeinfer (opaque::Opaque)(@nospecialize(arguments...)) = opaque.f(arguments...)

"Runs the user's code for many lanes at once."
Base.@nospecializeinfer function on_lanes(@nospecialize(f), @nospecialize(arguments...))
    try
        return f(arguments...)
    catch error
        is_branch_on_lanes(error) ? throw(TuffError(:state, BRANCH_ON_LANES)) : rethrow()
    end
end
