"""Seeded random long runs, in which the nodes and the bytes stay flat."""

import os
import pickle
import random

import numpy as np
import pytest

import tuff

SIZE = 8192


class Run:
    """An optimisation, and what users do beside one. `worker` stands in for another process."""

    def __init__(self, context, worker):
        self.worker = worker
        self.adam = tuff.optim.Adam(context.zeros(SIZE, tuff.float32), 1e-3)
        self.frozen = tuff.freeze(self.plain)
        self.x = context.array(tuff.variable(worker.zeros(SIZE, tuff.float32)))
        self.loss, self.total, self.mean, self.rare_total = context.array(0, "f"), 0, 0, 0
        self.log, self.steps, self.averaged = [], 0, 0

    def plain(self):
        loss = tuff.mean((self.adam.parameters - 1) ** 2)
        self.adam.descend(loss)
        return loss

    def plain_step(self):
        self.loss = self.plain()

    def frozen_step(self):
        self.loss = self.frozen()

    def step_from_a_foreign_variable(self):
        self.loss = tuff.mean((self.x - 1) ** 2)
        self.loss.item()
        self.x = tuff.variable(self.x - tuff.grad(self.loss, self.x))

    def step_in_a_worker(self):
        there = self.worker.array(self.adam.parameters)
        self.loss = self.adam.context.array(tuff.mean((there - 1) ** 2))
        self.adam.descend(self.loss)

    def receive_a_workers_own_loss(self):
        x = tuff.variable(self.worker.array(np.full(SIZE, self.steps, np.float32)))
        self.total = self.total + self.adam.context.array(tuff.mean(x * x))

    def average(self):
        self.mean = 0.99 * self.mean + 0.01 * tuff.detach(self.adam.parameters)

    def average_with_history(self):
        # The average of one variable would rightly keep all its history.
        if self.averaged != self.adam.steps:
            self.averaged = self.adam.steps
            self.mean = 0.99 * self.mean + 0.01 * self.adam.parameters

    def add_up(self):
        self.total = self.total + self.loss

    def log_the_loss(self):
        self.log.append(self.loss)

    def log_a_pending_number(self):
        self.log.append(tuff.max(self.adam.parameters))

    def convert(self):
        float(self.loss)

    def go_through_a_pickle(self):
        self.mean = pickle.loads(pickle.dumps(self.mean))

    def save_a_checkpoint(self):
        pickle.dumps((self.x, self.adam))


STEPS = [
    Run.plain_step,
    Run.frozen_step,
    Run.step_from_a_foreign_variable,
    Run.step_in_a_worker,
    Run.receive_a_workers_own_loss,
]
BESIDE = [
    Run.average,
    Run.average_with_history,
    Run.add_up,
    Run.log_the_loss,
    Run.log_a_pending_number,
    Run.convert,
    Run.go_through_a_pickle,
    Run.save_a_checkpoint,
]


def assert_flat(context, advance, logged=lambda: 0, steps=450):
    """The last third peaks no higher than the first, but for the log and the luck of the draw."""
    peaks = np.zeros((3, 2))
    for step in range(steps):
        advance(step)
        # Asking sweeps, so ask too rarely for that to do the work.
        if step % 23 == 0:
            stats, third = context.stats(), 3 * step // steps
            held = stats.live_nodes - 2 * logged(), stats.device_bytes - 256 * logged()
            peaks[third] = np.maximum(peaks[third], held)
    assert np.all(peaks[2] <= 1.5 * peaks[0] + [30, 12 * 4 * SIZE]), peaks


@pytest.mark.parametrize("seed", range(int(os.environ.get("TUFF_TEST_SEEDS", "10"))))
def test_a_random_run_stays_flat(fresh, seed):
    draw = random.Random(seed)
    # Each kind of step runs alone too, since another kind could do its upkeep for it.
    kinds = [STEPS[seed % 5], *draw.sample(STEPS, seed // 5 % 4)]
    beside = {action: draw.choice([1, 1, 0.3]) for action in draw.sample(BESIDE, 3)}
    with tuff.Context("cpu") as worker:
        run = Run(fresh, worker)

        def advance(step):
            run.steps = step
            draw.choice(kinds)(run)
            for action, chance in beside.items():
                if draw.random() < chance:
                    action(run)

        assert_flat(fresh, advance, lambda: len(run.log))


def test_a_total_that_is_updated_every_256_steps_stays_flat():
    with tuff.Context("cpu") as context:
        run = Run(context, context)

        def advance(step):
            run.plain_step()
            if step % 256 == 0:
                run.total = run.total + run.adam.parameters

        assert_flat(context, advance, steps=256 * 36)


def descend_in(worker, x, steps):
    y = worker.array(x)
    for _ in range(steps):
        y = tuff.variable(0.5 * y)
        tuff.eval(y)
        worker.trim()
    return y


def test_a_worker_keeps_history_while_it_holds_what_it_imported(fresh):
    v = tuff.variable(fresh.array(1.0))
    with tuff.Context("cpu") as worker:
        assert tuff.grad(fresh.array(descend_in(worker, 3 * v, 8)), v).item() == 3 * 0.5**8
        with pytest.raises(tuff.DerivativeError, match="that of the imported array"):
            tuff.grad(fresh.array(descend_in(worker, 3 * v, 100)), v)
        w = tuff.variable(fresh.array(1.0))
        kept = worker.array(3 * w)
        assert tuff.grad(fresh.array(descend_in(worker, kept, 100)), w).item() == 3 * 0.5**100


def test_a_worker_may_send_many_results_after_it_has_released_their_arguments(fresh):
    v = tuff.variable(fresh.array(1.0))
    with tuff.Context("cpu") as worker:
        results = [worker.array(v) * weight for weight in range(100)]
        assert tuff.grad(sum(map(fresh.array, results)), v).item() == 99 * 100 / 2


@pytest.mark.parametrize("wrap", [lambda f: f, tuff.freeze], ids=["plain", "frozen"])
def test_an_average_from_a_parameter_that_is_still_held_stays_flat(fresh, wrap):
    sgd = tuff.optim.SGD(fresh.zeros(1000), 0.01)
    step = wrap(lambda: sgd.descend(tuff.sum((sgd.parameters - 1) ** 2)))
    start = mean = sgd.parameters
    for count in range(400):
        step()
        mean = 0.5 * mean + 0.5 * tuff.detach(sgd.parameters)
        if count == 20:
            assert tuff.grad(mean[0], start)[0].item() == 0.5**21
    assert fresh.stats().live_nodes < 100
    with pytest.raises(tuff.DerivativeError, match="within 32 steps"):
        tuff.grad(mean[0], start)
    loss = tuff.sum((start - 1) ** 2)
    assert loss.item() == 1000
    fresh.trim()
    assert tuff.grad(loss, start)[0].item() == -2
