# The demo system with the left-to-right search. docs/left-to-right.md shows how to train the
# models that are commented out, and docs/config.md explains every key.
#
#   decode.py -c configs/stack.yaml < models/demo/input.zh

# Paths are relative to this file. Only these two keys are required.
phrase_table: ../models/demo/phrase-table.gz  # Moses' text format, or compiled
language_model: ../models/demo/lm.arpa.gz     # ARPA, or a KenLM probing binary

reordering:
  - model: distance
  # - model: lexicalized
  #   path: reordering-table.gz   # From btg extract --reordering-table, or from Moses
  #   type: hier-msd-bidirectional-fe
  # - model: neural
  #   path: orientation.npz       # From btg train-reordering --model neural --orientations msd

search:
  algorithm: stack
  preset: default       # Or fast, or paper. Any key set here overrides the preset's.
  distortion_limit: 6   # The longest jump; 0 is monotone.

text:
  segment: true  # The demo takes Chinese with or without spaces.
