"""Gaussian processes: the kernel, the likelihood and the emulator."""
