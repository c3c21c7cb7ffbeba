"""GradBench's eleven problems in Tuff, beside JAX. docs/performance.md has the method.

The problems are those of github.com/gradbench/gradbench, which has four from ADBench, three from
cmpad, and two from Pearlmutter and Siskind. `formulas` has their mathematics, `problems` their
sizes and generated inputs, and `sides` runs one in a library.
"""
