"""The experiments of Li, Liu and Sun (2013), and ablations, on any tokenised corpus.

`rows` says which systems there are, `folder` where their results lie, `runner` makes those that
are missing, and `report` turns those that exist into tables and plots.
"""
