"""The HTML report. Each section is a module that computes its answer, and a template that shows it."""
