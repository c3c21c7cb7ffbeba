"""NumPy-style programs in Tuff, beside JAX and hand-fused C++. docs/performance.md has the method.

`formulas` has the mathematics, `programs` its sizes and inputs, and fused.cpp the C++. `sides` runs
a program in one library, `contest` takes turns between the libraries, and `table` presents the
times.
"""
