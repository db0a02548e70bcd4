"""Which file is sent, sending it exactly once, and recording what becomes of it."""
