"""Loops over whole arrays, and dense derivatives, in f64 beside jitted JAX."""
