"""Compiles Tuff's SPIR-V with AMD's and Intel's real drivers, on stub devices that run nothing."""
