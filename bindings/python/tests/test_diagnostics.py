import pytest

import tuff


def test_a_kernel_prints(fresh, capsys):
    x = fresh.array([1.0, 2.0])
    assert tuff.debug_print(x * 2, "twice", x > 1).tolist() == [2, 4]
    assert capsys.readouterr().out.startswith("twice[1] = 4")
    lines = []
    fresh.set_log(lambda topic, line: lines.append(topic))
    tuff.debug_print(x + 1).numpy()
    assert (lines.count("print"), "compile" in lines) == (2, True)
    fresh.set_log(None)
    tuff.debug_print(x + 2).numpy()
    assert (lines.count("print"), capsys.readouterr().out) == (2, "")


def test_the_first_nan_is_named(device):
    context = tuff.Context(device, check_nan=True)
    with pytest.raises(tuff.NaNError, match="sqrt"):
        (tuff.sqrt(context.array([1.0, -1.0]) * 2) + 1).numpy()


def test_reports_show_labels_and_kernels(device):
    context = tuff.Context(device, keep_history=True, fusion=False)
    x = context.array([1.0] * 1000)
    x.label = "albedo"
    y = (x + 1) * x
    assert "albedo" in tuff.graph_text(y)
    assert tuff.graph_dot(y).startswith("digraph")
    assert not y.is_evaluated
    tuff.eval(y)
    context.flush()
    context.sync()
    assert (y.is_evaluated, context.stats().kernels_launched) == (True, 2)
    assert "1000" in context.kernel_history()
    assert "albedo" in context.live_report()
    del x, y
    context.trim()
    assert context.stats().pooled_bytes == 0
