# The demo system with MaxEnt reordering, which reads the words at the edges of two blocks.
# Copy this file and point it at your own models. docs/config.md explains every key.
#
#   decode.py -c configs/maxent.yaml < models/demo/input.zh

# Paths are relative to this file. Only these two keys are required.
phrase_table: ../models/demo/phrase-table.gz  # Moses' text format, or compiled
language_model: ../models/demo/lm.arpa.gz     # ARPA, or a KenLM probing binary

reordering:
  model: maxent
  path: ../models/demo/maxent.npz  # From btg train-reordering --model maxent

search:
  preset: default       # Or fast, or paper. Any key set here overrides the preset's.
  # beam: 100           # Hypotheses kept per span.
  # threshold: 0.1      # Drop those this many times as likely as the best, or less; 0 keeps all.
  # table_limit: 20     # Translations kept per source phrase; 0 keeps all.
  # max_inversion: 10   # The longest span that an inverted merge may make; 0 is monotone.

# The defaults; `btg tune` finds better ones.
weights:
  lm: 0.5
  translation: [0.28, 0.22, 0.25, 0.125]  # p(f|e), lex(f|e), p(e|f), lex(e|f)
  word_penalty: -1.0                      # Lower gives longer translations.
  phrase_penalty: 0.22
  # reordering: left out, the model's file gives one weight for each of its scores.

text:
  segment: true  # The demo takes Chinese with or without spaces.
