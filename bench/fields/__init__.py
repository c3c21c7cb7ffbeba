"""Times a step of the example's radiance field, and compositing, beside Dr.Jit on the CPU.

Dr.Jit runs each problem in its fastest form, which the table names. Last comes the size of the
shader that trains the field.
"""
