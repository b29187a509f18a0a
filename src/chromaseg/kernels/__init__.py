"""The JIT decorator and SIMD. No other package touches Numba's internals."""
