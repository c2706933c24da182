"""Write result files: CSV tables, the report, replays and per-group pages.

To add a chart to the report, see `chart_data`.
"""
