"""The benchmarks of `python dev.py bench`. Each prints Markdown tables for docs/performance.md.

A peer is another tool that does the same job. It is timed in the same run as Ridgelift.
"""
