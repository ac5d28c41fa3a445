# It runs in QGIS's own Python, not in ours.
collect_ignore = ["in_qgis.py"]
