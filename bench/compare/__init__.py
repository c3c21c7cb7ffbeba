"""Tuff beside its peers. docs/performance.md describes the method.

`workloads` and `formulas` say what is computed, and each `with_*` module how one library does it.
`worker` keeps a library in a process of its own, `contests` times them by turns, and `report` and
`chart` present the rows.
"""
