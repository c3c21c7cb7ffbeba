"""examples/path_tracer beside Mitsuba 3: whether they agree, and which is faster."""
