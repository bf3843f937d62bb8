"""Probes: inputs that are derived from the user's own, to find one that breaks a kernel."""
