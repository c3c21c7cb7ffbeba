public minimize

const SOLVERS = (lbfgs=C.TUFF_SOLVER_LBFGS, newton_cg=C.TUFF_SOLVER_NEWTON_CG)

const STOPS = (
    gradient=C.TUFF_STOP_GRADIENT, loss=C.TUFF_STOP_LOSS, stalled=C.TUFF_STOP_STALLED,
    iterations=C.TUFF_STOP_ITERATIONS,
)

struct Objective
    loss::Any
    form::Form
    order::Int
    "That of the parameters."
    source::Source
    "The other sources that the loss has had."
    outer::Sources
end

function check_one_loss(x)
    has_lanes(x) && throw(TuffError(:derivative, "no broadcast passes through `minimize`; use `Tuff.root` of the \
        derivative under `Tuff.vmap`"))
end

function run_loss((; loss, form, order, source, outer)::Objective, parameters::Ptr{UInt64}, out::Ptr{UInt64})
    context, from = lent_context(unsafe_load(parameters)), [source]
    collect_if_due(context)
    collect_handles(context)
    xs = borrowed(form, parameters, context, from, Source(:lanes))
    call() = around_ties(() -> with_context(() -> loss(rebuild(form.layout, xs)), context), source, xs; order)
    y = with_runs(call, context, from, form.layout)
    y isa Real || throw(TuffError(:shape, "a loss is one number, not a $(summary(y))"))
    check_one_loss(y)
    union!(outer, filter(!=(source), sources(y)))
    handle = operand(context, element(xs[1]), y)
    origin_of(context, handle)
    unsafe_store!(out, check(C.tuff_retain(handle)))
end

loss_callback(payload, parameters, _, out) = called_back(objective -> run_loss(objective, parameters, out), payload)

"""
    minimize(loss, initial; solver = :lbfgs, history = 10, max_iterations = 1000,
             gradient_tolerance = 0, loss_tolerance = 0)

Seeks a local minimum of the smooth number `loss(x)`, where `x` has the structure of `initial`. The
solver is `:lbfgs`, which remembers `history` steps, or `:newton_cg`, on exact Hessian-vector products.

It returns a named tuple of `parameters`, `loss`, `gradient_norm`, `iterations`, `evaluations` and
`stop`, which is `:gradient`, `:loss`, `:iterations`, or `:stalled` when no step gains any more.

If the loss depends on a variable of the caller's, `parameters` and `loss` are traced, and have the derivatives
of the minimum, to any order. Asking for one is an error if it stopped short of a minimum.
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
    foreach(check_one_loss, leaves)
    any(x -> has_kind(sources(x), :derivative), leaves) &&
        throw(TuffError(:derivative, "no derivative passes through the start of `minimize`; detach it"))
    callback = @cfunction(loss_callback, Int32, (Ptr{Cvoid}, Ptr{UInt64}, UInt64, Ptr{UInt64}))
    solve(arguments...) = C.tuff_minimize(callback, arguments..., report)
    outer, order = Source[], solver === :newton_cg ? 2 : 1
    found = in_context_of(leaves) do context
        xs = with_context(() -> float_leaves(leaves), context)
        payload = new_payload(Objective(loss, Form(xs, layout), order, Source(:variable), outer))
        try
            map(rewrap, xs, record_list(solve, length(xs), payload, handles_of(xs, context), length(xs), Ref(options)))
        finally
            drop_payload(payload)
        end
    end
    solution = Any[rewrap(x, retained(x.handle, has_derivative(x) ? outer : NO_SOURCES)) for x in found]
    is_differentiable = any(is_tracked, solution)
    read(x, start) = is_differentiable || is_traced(start) ? x : read_value(x)
    parameters = rebuild(layout, Any[read(x, start) for (x, start) in zip(solution, given)])
    result = (; parameters, fields_after_size(report[])..., stop=findfirst(==(report[].stop), STOPS))
    # A plain number would pass for a constant in a derivative for a variable of the loss.
    is_differentiable || return result
    return (; result..., loss=with_context(() -> loss(parameters), context_of(solution)))
end
