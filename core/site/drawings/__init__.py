"""The earthworks report: a table of volumes, plans and sections, as CSV, HTML or DXF.

`report.write_earthworks_report` writes it from the inputs in `earthworks`. Each sheet is described once, in
the types of `primitives`, and `svg` and `dxf` write those.
"""
