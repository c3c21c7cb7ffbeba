public minimize

const SOLVERS = (lbfgs=C.TUFF_SOLVER_LBFGS, newton_cg=C.TUFF_SOLVER_NEWTON_CG)

const STOPS = (
    gradient=C.TUFF_STOP_GRADIENT, loss=C.TUFF_STOP_LOSS, stalled=C.TUFF_STOP_STALLED,
    iterations=C.TUFF_STOP_ITERATIONS,
)

function check_not_differentiated(x)
    has_kind(sources(x), :derivative) || has_lanes(x) || return
    throw(TuffError(:derivative, "no derivative or broadcast passes through `minimize`; detach what it is given"))
end

function run_loss(@nospecialize(loss), form::Form, order::Int, parameters::Ptr{UInt64}, out::Ptr{UInt64})
    context = lent_context(unsafe_load(parameters))
    collect_if_due(context)
    collect_handles(context)
    xs = borrowed(form, parameters, context, FROM_VARIABLE, Source(:lanes))
    y = around_ties(() -> with_context(() -> loss(rebuild(form.layout, xs)), context), only(FROM_VARIABLE), xs; order)
    y isa Real || throw(TuffError(:shape, "a loss is one number, not a $(summary(y))"))
    check_not_differentiated(y)
    handle = operand(context, element(xs[1]), y)
    origin_of(context, handle)
    unsafe_store!(out, check(C.tuff_retain(handle)))
end

"A parameter that started as `initial`. If the loss has another variable, a derivative for that must fail."
function solution(initial, found::Value)
    found = rewrap(found, retained(found.handle, has_derivative(found) ? FROM_VARIABLE : NO_SOURCES))
    is_traced(initial) && return found
    note_conversion(found)
    return read_value(found)
end

loss_callback(payload, parameters, _, out) =
    called_back(content -> run_loss(content..., parameters, out), payload)

"""
    minimize(loss, initial; solver = :lbfgs, history = 10, max_iterations = 1000,
             gradient_tolerance = 0, loss_tolerance = 0)

Seeks a local minimum of the smooth number `loss(x)`, where `x` has the structure of `initial`. The
solver is `:lbfgs`, which remembers `history` steps, or `:newton_cg`, on exact Hessian-vector products.

It returns a named tuple of `parameters`, `loss`, `gradient_norm`, `iterations`, `evaluations` and
`stop`, which is `:gradient`, `:loss`, `:iterations`, or `:stalled` when no step gains any more.
`loss` is traced if the parameters are, and it depends on a variable of the caller's.
"""
function minimize(
    @nospecialize(loss), @nospecialize(initial);
    solver::Symbol=:lbfgs, history::Integer=10, max_iterations::Integer=1000, gradient_tolerance=0, loss_tolerance=0,
)
    min(history, max_iterations) > 0 || throw(ArgumentError("`history` and `max_iterations` are at least 1"))
    options = C.tuff_minimize_options(;
        solver=chosen(SOLVERS, solver, "`solver`"), history, max_iterations, gradient_tolerance, loss_tolerance,
    )
    given, layout = flatten(initial, is_long_array)
    leaves, report = Any[packed_if_bound(x) for x in given], Ref(C.tuff_minimize_report())
    foreach(check_not_differentiated, leaves)
    callback = @cfunction(loss_callback, Int32, (Ptr{Cvoid}, Ptr{UInt64}, UInt64, Ptr{UInt64}))
    solve(arguments...) = C.tuff_minimize(callback, arguments..., report)
    found = in_context_of(leaves) do context
        xs = with_context(() -> float_leaves(leaves), context)
        payload = new_payload((loss, Form(xs, layout), solver === :newton_cg ? 2 : 1))
        try
            map(rewrap, xs, record_list(solve, length(xs), payload, handles_of(xs, context), length(xs), Ref(options)))
        finally
            drop_payload(payload)
        end
    end
    solved = Any[solution(leaf, x) for (leaf, x) in zip(given, found)]
    parameters = rebuild(layout, solved)
    result = (; parameters, fields_after_size(report[])..., stop=findfirst(==(report[].stop), STOPS))
    # A plain number would pass for a constant in a derivative for a variable of the loss.
    any(is_tracked, solved) || return result
    return (; result..., loss=with_context(() -> loss(parameters), context_of(solved)))
end
