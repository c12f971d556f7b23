"""What devbench stores: results, builds, bundles and history.

Everything here outlives the release that wrote it. A field may be added, with a default; to
rename or reinterpret one takes a new format number and a migration.
"""
