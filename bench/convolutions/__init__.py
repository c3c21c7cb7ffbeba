"""Convolutions, in Tuff and in JAX."""
