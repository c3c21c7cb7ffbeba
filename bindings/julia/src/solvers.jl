# Solutions of equations, whose derivatives follow from the implicit function theorem.

public fixed_point, root, conjugate_gradients

function solve_options(tolerance, max_iterations; is_solved::Bool=false)
    all(x -> x === nothing || x > 0, (tolerance, max_iterations)) ||
        throw(ArgumentError("`tolerance` and `max_iterations` are above 0, or `nothing` for the default"))
    tolerance, max_iterations = something(tolerance, 0), something(max_iterations, 0)
    return Ref(C.tuff_solve_options(; tolerance, max_iterations, is_solved))
end

"What an equation is solved for: a structure whose numbers all take one float type."
struct Unknown
    leaves::Vector{Any}
    layout::Layout
    type::DataType
end

function Unknown(@nospecialize(x))
    leaves, layout = flatten(x, is_number_array)
    isempty(leaves) && throw(ArgumentError("there is no number to solve for"))
    deciding = any(is_traced, leaves) ? filter(is_traced, leaves) : leaves
    return Unknown(leaves, layout, float(mapreduce(held_type, promote_type, deciding)))
end

in_type_of(x::Unknown, context::Context, leaves::Vector{Any}) = Handle[operand(context, x.type, y) for y in leaves]

handles_like(x::Unknown, context::Context, @nospecialize(y), what::String) =
    in_type_of(x, context, next_leaves(x.layout, x.leaves, y, what))

"""
Records a solver from the leaves of `x`, and gives its solution. `open(context, given, inside)` begins it.
`close(context, call)` gives the function that ends it, and that one's arguments between the body and the
results; `call(f)` is `f` of the unknown.
"""
function solved(@nospecialize(close), @nospecialize(open), x::Unknown, others::Vector{Any}=Any[])
    results = in_program_context(Any[x.leaves; others]) do context
        given = in_type_of(x, context, x.leaves)
        record_program(inside -> open(context, given, inside), context, given) do body, inside
            entry, arguments... = close(context, f -> in_program(f, seen_state(x.layout, x.leaves, inside)))
            record_list(entry, length(given), body, arguments...; origin=origin_of(given))
        end
    end
    return finished(like_state(x.leaves, results), x.layout, any(is_traced, x.leaves))
end

"""
    fixed_point(f, start; tolerance, max_iterations = 10_000)

The `x` with `f(x) = x`, by repeating `f`; NaN if that does not converge. `start` is any structure, and `f` is
recorded once, as the body of an [`iterate`](@ref) is. `tolerance` is relative to `x`: by default 1e-12 in
`Float64`, and 5e-6 in `Float32`.

The result has derivatives of every order for the values that `f` captures, and none for `start`. They
cost a linear solve, however many iterations there were. As in a function form, plain numbers give
plain numbers unless a derivative passes through them.
"""
function fixed_point(@nospecialize(f), @nospecialize(start); tolerance=nothing, max_iterations=nothing)
    x, options = Unknown(start), solve_options(tolerance, max_iterations)
    open(_, given, inside) = C.tuff_fixed_point_begin(given, length(given), options, inside)
    return solved(open, x) do context, call
        C.tuff_fixed_point_end, handles_like(x, context, call(f), "the function's result"), length(x.leaves)
    end
end

"""
    root(f, start; solver = nothing, tolerance, max_iterations = 100)

An `x` with `f(x) = 0`, by Newton's method; NaN if that does not converge. `f` gives as many numbers as `x`
has, in any structure. The rest is as for [`fixed_point`](@ref).

`solver(f, start)` finds the root in place of Newton's method. That root keeps its value, and its derivatives
are NaN unless `|f(x)| <= tolerance * |f'(x)| |x|`, where the default tolerance is 0.001.
"""
function root(@nospecialize(f), @nospecialize(start); solver=nothing, tolerance=nothing, max_iterations=nothing)
    options = solve_options(tolerance, max_iterations; is_solved=solver !== nothing)
    x = Unknown(solver === nothing ? start : solver(f, start))
    open(_, given, inside) = C.tuff_root_begin(given, length(given), options, inside)
    finish(body, residuals, out) = C.tuff_root_end(body, residuals, length(residuals), out, length(out))
    return solved((context, call) -> (finish, in_type_of(x, context, flatten_whole(call(f))[1])), open, x)
end

"""
    conjugate_gradients(operator, b; start, preconditioner, tolerance, max_iterations)

The `x` with `operator(x) = b`, for a linear, symmetric and positive definite function; NaN if none is found.
It has derivatives for `b` too, and the rest is as for [`fixed_point`](@ref).

`start` is a guess like `b`, and `preconditioner` is another such function, roughly the inverse. `tolerance` is
relative to `b`. By default there are 100 iterations, and 10 more for each unknown, up to 100,000.
"""
function conjugate_gradients(
    @nospecialize(operator), @nospecialize(b);
    start=nothing, preconditioner=nothing, tolerance=nothing, max_iterations=nothing,
)
    x, options = Unknown(b), solve_options(tolerance, max_iterations)
    function open(context, given, inside)
        guess = start === nothing ? C_NULL : handles_like(x, context, start, "`start`")
        return C.tuff_conjugate_gradients_begin(given, guess, length(given), options, inside)
    end
    return solved(open, x, flatten_whole(start)[1]) do context, call
        images = handles_like(x, context, call(operator), "the operator's result")
        guesses = preconditioner === nothing ? C_NULL :
                  handles_like(x, context, call(preconditioner), "the preconditioner's result")
        C.tuff_conjugate_gradients_end, images, guesses, length(images)
    end
end
