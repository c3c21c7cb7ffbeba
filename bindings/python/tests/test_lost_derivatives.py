"""A derivative is right, or it is an error: nothing that the user did not drop is left out."""

import copy
import math
import pickle
from math import sin

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.linalg
import scipy.special

import tuff
from support import assert_close


def stored_in_numpy(x):
    out = np.zeros(1)
    out[0] = x
    return out[0]


CONVERSIONS = {
    "math": math.sin,
    "float of a temporary": lambda x: float(2 * x + 1),
    "asarray": np.asarray,
    "list": lambda x: np.array([x, x])[0],
    "store": stored_in_numpy,
    "dlpack": np.from_dlpack,
    "scipy": lambda x: scipy.special.logsumexp(np.asarray(x)),
}
each_conversion = pytest.mark.parametrize("convert", CONVERSIONS.values(), ids=CONVERSIONS)


def refused(match):
    return pytest.raises(tuff.DerivativeError, match=match)


@each_conversion
def test_a_conversion_in_a_function_form_is_an_error_at_once(ctx, convert):
    reached = []
    with refused("item.., numpy.. or detach"):
        tuff.gradient(lambda x: x * (convert(x), reached.append(1))[0])(ctx.array(1.0))
    assert not reached
    slope = tuff.gradient(lambda x: x * convert(tuff.detach(x)))(ctx.array(1.0))
    assert_close(slope, convert(np.array(1.0)))


@each_conversion
@pytest.mark.parametrize("derive", [tuff.grad, lambda y, x: tuff.jvp(y, x, 1.0)])
def test_a_derivative_after_a_conversion_is_an_error_until_it_is_mended(ctx, convert, derive):
    x = tuff.variable(ctx.array(1.0))
    for _ in range(2):
        wrong = x * convert(x)
        with refused("converted to plain numbers"):
            derive(wrong, x)
    with refused("converted"):
        derive(2 * wrong, x)
    assert_close(derive(x * convert(tuff.detach(x)), x), convert(np.array(1.0)))
    assert_close(derive(x * tuff.sin(x), x), math.sin(1) + math.cos(1))


def test_a_result_made_of_converted_numbers_alone_is_refused(ctx):
    x = tuff.variable(ctx.array([1.0, 2.0]))
    with refused("converted"):
        tuff.grad(tuff.sum(ctx.array(np.asarray(x) ** 2)), x)


def test_a_conversion_counts_for_each_variable_of_the_value_and_no_other(ctx):
    a, b, other = (tuff.variable(ctx.array(value)) for value in (1.0, 2.0, 3.0))
    before = a * b
    wrong = other * math.sin(a + b)
    assert tuff.grad(before, b).item() == 1
    assert_close(tuff.grad(wrong, other), math.sin(3))
    for variable in a, b:
        with refused("converted"):
            tuff.grad(wrong, variable)


def test_an_unrelated_derivative_excuses_no_conversion(ctx):
    x = tuff.variable(ctx.array(1.0))
    tuff.gradient(tuff.sin)(ctx.array(0.0))
    with refused("converted"):
        tuff.grad(x * math.sin(x), x)


@pytest.mark.parametrize("wrap", [lambda f: f, tuff.freeze], ids=["plain", "frozen"])
def test_logging_spoils_nothing(ctx, wrap):
    x = tuff.variable(ctx.array([1.0, 2.0]))

    @wrap
    def slope_of_cubes(x, scale):
        loss = scale * tuff.sum(x**3)
        return loss, tuff.grad(loss, x)

    for scale in 1.0, 2.0, 3.0:
        squares = x * x
        loss = scale * tuff.sum(squares)
        assert float(loss) == 5 * scale
        slope = tuff.grad(loss, x)
        logged = float(loss), np.asarray(squares)[1], np.asarray(slope)[1], float(slope[0])
        assert logged == (5 * scale, 4, 4 * scale, 2 * scale)
        loss, slope = slope_of_cubes(x, scale)
        assert (float(loss), np.asarray(slope)[1], np.asarray(x)[1]) == (9 * scale, 12 * scale, 2)
        assert (math.floor(x[0] + 0.5), f"{x[1] * 2:.0f}") == (1, "4")


def test_a_replay_notices_a_conversion(ctx):
    slope = tuff.freeze(lambda x, factor: tuff.grad(x * factor, x))
    assert slope(tuff.variable(ctx.array(1.0)), 2.0).item() == 2
    x = tuff.variable(ctx.array(1.0))
    with refused("converted"):
        slope(x, math.sin(x))


def test_a_conversion_in_a_rule_or_a_minimised_loss_is_an_error(ctx):
    x = tuff.variable(ctx.array(1.0))
    sine = tuff.custom_derivative(tuff.sin, jvp=lambda x, _, t: math.cos(x[0]) * t[0])
    with refused("being differentiated"):
        tuff.grad(sine(x), x)
    with refused("being differentiated"):
        tuff.optim.minimize(lambda p: p * p + math.sin(p), ctx.array(1.0))


def test_a_function_with_a_rule_may_convert_its_arguments(ctx):
    sine = tuff.custom_derivative(
        lambda x: ctx.array(math.sin(x)), jvp=lambda x, _, t: tuff.cos(x[0]) * t[0]
    )
    assert_close(tuff.gradient(tuff.gradient(sine))(ctx.array(1.0)), -math.sin(1))


def test_a_form_of_host_data_keeps_the_derivative_for_an_outer_variable(ctx):
    w = tuff.variable(ctx.array(2.0))
    assert tuff.grad(w * tuff.gradient(lambda t, w: w * t**2)(3.0, w), w).item() == 24
    assert tuff.grad(w * tuff.gradient(lambda t: w * t**2)(3.0), w).item() == 24
    assert tuff.grad(tuff.sum(tuff.hessian(lambda t: w * t @ t)([1.0, 1.0])), w).item() == 4
    assert type(tuff.gradient(lambda t: tuff.detach(w) * t)(3.0)) is np.float64


@pytest.mark.parametrize("derive", [tuff.grad, lambda y, x: tuff.jvp(y, x, 1.0)])
def test_a_rule_refuses_the_derivative_for_what_its_function_closes_over(ctx, derive):
    x, w = tuff.variable(ctx.array(3.0)), tuff.variable(ctx.array(2.0))
    scaled = tuff.custom_derivative(lambda x: x * w, jvp=lambda _x, _y, t: w * t[0])
    assert derive(scaled(x), x).item() == 2
    in_a_branch = tuff.cond(
        x > 0, lambda: tuff.attach_rule(x, x * w, jvp=lambda *a: a[2]), lambda: x
    )
    for y in scaled(x), scaled(w), tuff.freeze(scaled)(x), in_a_branch:
        with refused("no input of the rule"):
            derive(y, w)


def test_a_rule_may_slice_an_input_that_is_a_slice(ctx):
    v = tuff.variable(ctx.array([1.0, 2.0, 3.0]))
    x = v[1:]
    y = tuff.attach_rule(x, x[0] * x[1], jvp=lambda _x, _y, t: tuff.sum(t))
    assert tuff.grad(y, v).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "image",
    [lambda x, t: 2 * x, lambda x, t: t + 1, lambda x, t: tuff.where(x > 0, t, x)],
    ids=["ignored", "affine", "in one branch"],
)
def test_a_rule_with_a_term_that_ignores_its_seed_is_not_transposed(ctx, image):
    x = tuff.variable(ctx.array(3.0))
    with refused("multiple of a seed"):
        tuff.grad(tuff.attach_rule(x, x * x, jvp=lambda x, _, t: image(x, t)), x)
    with refused("multiple of a seed"):
        tuff.jvp(tuff.attach_rule(x, x * x, vjp=lambda x, _, t: image(x, t)), x, 1.0)


@pytest.mark.parametrize("zero", [lambda x: None, tuff.zeros_like, lambda x: 0 * x])
def test_a_rule_of_zero_is_transposed(ctx, zero):
    x = tuff.variable(ctx.array(3.0))
    assert tuff.grad(tuff.attach_rule(x, x * x, jvp=lambda x, _, t: zero(x)), x).item() == 0


def test_what_is_no_minimum_refuses_the_derivative_for_a_variable_of_its_loss(ctx):
    a, b = tuff.variable(ctx.array(2.0)), tuff.variable(ctx.array(5.0))
    found = tuff.optim.minimize(lambda p: (p - a) ** 4 + a, ctx.array(0.0), max_iterations=1)
    assert_close(found.parameters, 1, rtol=1e-8)
    for result in found.parameters, found.loss:
        with refused("stopped short of a minimum"):
            tuff.grad(result, a)
    assert_close(tuff.grad(b * found.parameters, b), 1, rtol=1e-8)
    assert_close(tuff.grad(a * tuff.detach(found.parameters), a), 1, rtol=1e-8)


def test_an_array_keeps_its_derivative_through_another_context(ctx):
    x = tuff.variable(ctx.array([1.0, 2.0]))
    with tuff.Context("cpu") as other:
        there = other.array(x * x)
        back = ctx.array(tuff.sum(there * there), tuff.float32)
    assert tuff.grad(back, x).tolist() == [4, 32]


def hold_parameters(p):
    return lambda: p[0, 0]


def hold_texture(p):
    texture = tuff.Texture(p)
    return lambda: texture.sample(0.5).x


def hold_computed_texture(p):
    texture = tuff.Texture(p + 0.0)
    tuff.eval(texture.texels)
    return lambda: texture.sample(0.5).x


def hold_mesh(p):
    corners = p.context.array([[-1.0, -1, 1], [3, -1, 1], [-1, 3, 1]])
    mesh = tuff.Mesh(corners + p * [0, 0, 1], [[0, 1, 2]])
    return lambda: mesh.intersect(tuff.Vector(0.0, 0, 0), tuff.Vector(0.0, 0, 1)).t - 1


@pytest.mark.parametrize("wrap", [lambda f: f, tuff.freeze], ids=["plain", "frozen"])
@pytest.mark.parametrize("hold", [hold_parameters, hold_texture, hold_computed_texture, hold_mesh])
def test_a_step_on_an_earlier_parameter_is_an_error(ctx, hold, wrap):
    sgd = tuff.optim.SGD([ctx.zeros((1, 1)), ctx.zeros(())], 0.25)
    read = hold(sgd.parameters[0])
    step = wrap(lambda: sgd.descend((read() - 1) ** 2 + (sgd.parameters[1] - 1) ** 2))
    step()
    ctx.trim()
    with refused("ask the optimiser for its parameters at each step"):
        step()
    for _ in range(2):
        sgd.descend((hold(sgd.parameters[0])() - 1) ** 2)
    assert sgd.parameters[0].item() == 0.875


def test_stale_gradients_and_stale_variables_are_errors(ctx):
    sgd = tuff.optim.SGD(ctx.array(0.0), 0.25)
    p = sgd.parameters
    sgd.step(tuff.grad((p - 1) ** 2, p))
    with refused("another step's value"):
        sgd.step(tuff.grad((p - 1) ** 2, p))
    with refused("another step's value"):
        tuff.grad((sgd.parameters - 1) ** 2, p)
    assert sgd.parameters.item() == 0.5


def test_a_stale_argument_of_a_frozen_step_is_an_error(ctx):
    for make in (lambda p: p), (lambda p: p + 0):
        sgd = tuff.optim.SGD(ctx.array(0.0), 0.25)
        step = tuff.freeze(lambda p, sgd=sgd: sgd.descend((p - 1) ** 2))
        for _ in range(3):
            step(p := make(sgd.parameters))
        with refused("another step's value"):
            step(p)
        assert sgd.parameters.item() == 0.875


def test_an_earlier_parameter_may_stand_beside_the_present_one(ctx):
    sgd = tuff.optim.SGD([ctx.array(0.0), ctx.array(7.0)], 0.25)
    start = sgd.parameters[0]
    sgd.descend((start - 1) ** 2)
    sgd.descend((sgd.parameters[0] - start) ** 2)
    assert [p.item() for p in sgd.parameters] == [0.25, 7]


@pytest.mark.parametrize("wrap", [lambda f: f, tuff.freeze], ids=["plain", "frozen"])
def test_a_loss_from_the_initial_array_is_an_error(ctx, wrap):
    for x in ctx.array(3.0), tuff.variable(ctx.array(3.0)):
        adam = tuff.optim.Adam(x)
        with refused("ask .* parameters|parameters that the optimiser gives"):
            wrap(lambda adam=adam, x=x: adam.descend(x * x))()
        assert adam.steps == 0
    with refused("the array that it was made of"):
        tuff.grad(x * x, adam.parameters)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_texture_that_was_stored_with_its_optimiser_is_an_earlier_value(ctx, clone):
    sgd = tuff.optim.SGD([ctx.zeros((1, 1)), ctx.zeros(())], 0.25)
    sgd, texture = clone((sgd, tuff.Texture(sgd.parameters[0])))

    def step():
        sgd.descend((texture.sample(0.5).x - 1) ** 2 + sgd.parameters[1] ** 2)

    with refused("give them to each texture"):
        step()
    texture.texels = sgd.parameters[0]
    step()
    assert sgd.parameters[0].item() == 0.5


@pytest.mark.parametrize("wrap", [lambda f: f, tuff.freeze], ids=["plain", "frozen"])
@pytest.mark.parametrize("hold", [hold_parameters, hold_texture, hold_computed_texture, hold_mesh])
def test_a_regulariser_excuses_no_stale_term(ctx, hold, wrap):
    sgd = tuff.optim.SGD(ctx.zeros((1, 1)), 0.25)

    def descend(read):
        sgd.descend(0.5 * (2 * (read() - 1) ** 2 + 1e-9 * tuff.sum(sgd.parameters**2)))

    read = hold(sgd.parameters)
    step = wrap(lambda: descend(read))
    step()
    ctx.trim()
    with refused("a term of the loss"):
        step()
    for _ in range(2):
        descend(hold(sgd.parameters))
    assert_close(sgd.parameters.item(), 0.875, rtol=1e-8)


@pytest.mark.parametrize("wrap", [lambda f: f, tuff.freeze], ids=["plain", "frozen"])
@pytest.mark.parametrize("hold", [hold_parameters, hold_texture])
@pytest.mark.parametrize("outer", [tuff.log, tuff.sqrt, lambda total: total * total / (1 + total)])
def test_a_function_of_the_whole_loss_excuses_no_stale_term(ctx, outer, hold, wrap):
    sgd = tuff.optim.SGD(ctx.zeros((1, 1)), 0.25)
    read = hold(sgd.parameters)
    step = wrap(lambda: sgd.descend(outer((read() - 1) ** 2 + tuff.sum(sgd.parameters**2))))
    step()
    with refused("a term of the loss"):
        step()
    assert sgd.steps == 1


def test_an_earlier_parameter_may_be_blended_with_the_present_one(ctx):
    sgd = tuff.optim.SGD(ctx.array(0.0), 0.25)
    old = sgd.parameters
    sgd.descend((old - 1) ** 2)
    new = sgd.parameters
    assert tuff.grad((0.5 * old + 0.5 * new) ** 2, new).item() == 0.25
    assert tuff.grad(tuff.log((new - old) ** 2 + new**2), new).item() == 4


def test_a_stale_term_is_found_among_many_parameters(ctx):
    sgd = tuff.optim.SGD([ctx.zeros(()) for _ in range(70)], 0.25)
    start = sgd.parameters
    sgd.descend(sum((p - 1) ** 2 for p in start))
    now = sgd.parameters
    near = sum((p - q) ** 2 for p, q in zip(now, start, strict=True))
    assert tuff.grad(near, now)[69].item() == 1
    for stale in start[0], start[69]:
        with refused("a term of the loss"):
            tuff.grad(near + stale * now[1], now)


@pytest.mark.parametrize("wrap", [lambda f: f, tuff.freeze], ids=["plain", "frozen"])
@pytest.mark.parametrize("keep", [tuff.detach, lambda p: p], ids=["detached", "as it is"])
def test_a_proximal_term_may_read_an_earlier_parameter(ctx, keep, wrap):
    sgd = tuff.optim.SGD(ctx.zeros(2), 0.125)
    sgd.descend(tuff.sum((sgd.parameters - 4) ** 2))
    anchor = keep(sgd.parameters)
    sgd.descend(tuff.sum((sgd.parameters - 5) ** 2))

    @wrap
    def step():
        p = sgd.parameters
        sgd.descend(tuff.sum(p**2) + tuff.sum((p - anchor) ** 2) + 2 * tuff.sum(p - anchor))

    for expected in 1, 0.5:
        step()
        assert sgd.parameters.tolist() == [expected] * 2


@pytest.mark.parametrize("wrap", [lambda f: f, tuff.freeze], ids=["plain", "frozen"])
def test_a_derivative_through_an_optimiser_is_an_error(ctx, wrap):
    sgd, other = tuff.optim.SGD(ctx.array(0.0), 0.25), tuff.variable(ctx.array(1.0))
    step = wrap(lambda w, unused: sgd.descend((sgd.parameters - w) ** 2 + tuff.detach(unused)))
    for _ in range(2):
        w, before = tuff.variable(ctx.array(1.0)), sgd.parameters
        step(w, other)
        with refused("through an optimiser"):
            tuff.grad(sgd.parameters**2, w)
        assert tuff.grad(before, w).item() == tuff.grad(sgd.parameters, other).item() == 0
        assert tuff.grad(tuff.detach(sgd.parameters), w).item() == 0
    with refused("through an optimiser"):
        tuff.grad((sgd.parameters - w) ** 2, w)
    # Training in turns takes the parameters as they are.
    assert tuff.grad((tuff.detach(sgd.parameters) - w) ** 2, w).item() == 0.5
    slopes = tuff.grad((sgd.parameters - w) ** 2, [sgd.parameters, w])
    assert [slope.item() for slope in slopes] == [-0.5, 0.5]
    with refused("through an optimiser"):
        tuff.grad(tuff.optim.SGD(2 * other).parameters, other)


@pytest.mark.parametrize("select", [lambda p: tuff.compress(p > 5, p), lambda p: p[:0]])
def test_an_empty_batch_has_the_gradient_zero(ctx, select):
    sgd = tuff.optim.SGD(ctx.array([1.0, 2.0]), 0.25, weight_decay=2)
    sgd.descend(tuff.sum(select(sgd.parameters) ** 2))
    assert sgd.parameters.tolist() == [0.5, 1]
    with refused("none of the optimiser's parameters"):
        sgd.descend(ctx.array(0.0))


def test_the_parameters_of_a_frozen_step_are_new(ctx):
    sgd = tuff.optim.SGD(ctx.array(0.0), 0.25)
    step = tuff.freeze(lambda: sgd.descend((sgd.parameters - 1) ** 2))
    for expected in 0.5, 0.75, 0.875:
        step()
        # No converted number can enter a replay that has no inputs.
        assert float(sgd.parameters) == expected
    step()
    p = sgd.parameters
    with refused("converted"):
        tuff.grad(p * math.sin(p), p)


def test_a_refused_derivative_is_refused_again(ctx):
    x = tuff.variable(ctx.array(1.0))
    sine = math.sin(x)
    for _ in range(3):
        with refused("converted"):
            tuff.grad(2 * x * sine, x)
    right = tuff.grad(2 * x * tuff.sin(x), x)
    assert tuff.grad(2 * x * math.sin(x.item()), x).item() == 2 * sine
    assert_close(right, 2 * (math.sin(1) + math.cos(1)))


@pytest.mark.parametrize("derive", [tuff.vjp, tuff.jvp])
@pytest.mark.parametrize("value", [1.0, 2.0])
def test_a_converted_seed_is_suspect(ctx, derive, value):
    x = tuff.variable(ctx.array(value))
    y = x * x
    slope = derive(y, x, float(x))
    assert slope.item() == 2 * value**2
    with refused("converted"):
        tuff.grad(slope, x)
    loss = x**3
    float(loss)
    assert tuff.grad(derive(loss, x, 1.0), x).item() == 6 * value


def test_an_older_twin_hides_no_conversion(ctx):
    x = tuff.variable(ctx.array(1.0))
    twin = x * 1.0
    with refused("converted"):
        tuff.grad(x * float(x), x)
    assert tuff.grad(twin, x).item() == 1


def test_a_copy_in_another_context_hides_no_conversion(ctx):
    x = tuff.variable(ctx.array(1.0))
    with tuff.Context("cpu") as other:
        with refused("converted"):
            tuff.grad(x * math.sin(other.array(x)), x)
        with refused("being differentiated"):
            tuff.gradient(lambda t: t * math.sin(other.array(t)))(ctx.array(1.0))


def test_what_follows_from_gradients_and_losses_can_be_logged(ctx):
    x = tuff.variable(ctx.array([3.0, 4.0]))
    loss = tuff.sum(x * x)
    first = tuff.grad(loss, x)
    assert (float(tuff.norm(first)), float(tuff.sqrt(loss))) == pytest.approx((10, 5))
    second = tuff.grad(tuff.sum(x**3), x)
    assert float(first @ second) == 546
    assert tuff.grad(tuff.sum(5 * x), x).tolist() == [5, 5]
    with refused("converted"):
        tuff.grad(x[0] * float(first @ x), x)


def through_a_local_name(x):
    function = math.sin
    return function(x)


COMPUTATIONS = {
    "math": lambda x: math.sin(x),
    "imported": lambda x: sin(x),
    "local": through_a_local_name,
    "inside float": lambda x: float(math.pow(2 if x.ndim else 3, x)),
    "chosen": lambda x: math.sin(x if x.ndim == 0 else 0) if x.size else 0,
    "in a list": lambda x: math.fsum([x, x]),
    "scipy": lambda x: scipy.linalg.norm(x),
}


@pytest.mark.parametrize("compute", COMPUTATIONS.values(), ids=COMPUTATIONS)
def test_computing_with_a_value_is_no_logging_after_a_derivative(ctx, compute):
    x = tuff.variable(ctx.array(1.0))
    # Python specialises the instructions of a call that it has made a few times.
    for _ in range(12):
        assert tuff.grad(x * x, x).item() == 2
        wrong = x * compute(x)
        with refused("converted"):
            tuff.grad(wrong, x)


def test_a_variable_can_be_logged_between_its_derivatives(ctx):
    x, lines = tuff.variable(ctx.array(2.0)), []
    for scale in range(1, 13):
        assert tuff.grad(scale * x * x, x).item() == 4 * scale
        lines.append(f"{x:.0f} " + "%.0f %.0f" % (x, math.sqrt(float(x) * 2)))  # noqa: UP031
        assert (float(x), np.asarray(x), math.isfinite(x), math.floor(x)) == (2, 2, True, 2)
    assert set(lines) == {"2 2 2"}


def test_a_solver_may_convert_the_derivatives_that_its_callback_gives(ctx):
    x = tuff.variable(ctx.array([1.0, 2.0]))
    hessian = scipy.sparse.linalg.LinearOperator(
        (2, 2), lambda v: tuff.jvp(tuff.grad(tuff.sum(x**3), x), x, v), dtype=float
    )
    assert_close(scipy.sparse.linalg.cg(hessian, np.array([6.0, 24.0]))[0], [1, 2], rtol=1e-9)
