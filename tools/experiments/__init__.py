"""The experiments of Li, Liu and Sun (2013) and Li et al. (2014), on any tokenised corpus.

`rows` says which systems there are, `folder` where their results lie, and `runner` makes those that
are missing. `results` reads those that exist, and `report` and `stack_report` turn them into tables
and plots.
"""
