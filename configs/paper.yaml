# The demo system with the recursive autoencoders of Li, Liu and Sun (2013).
# Copy this file and point it at your own models. docs/config.md explains every key.
#
#   decode.py -c configs/paper.yaml < models/demo/input.zh

# Paths are relative to this file. Only these two keys are required.
phrase_table: ../models/demo/phrase-table.gz  # Moses' text format, or compiled
language_model: ../models/demo/lm.arpa.gz     # ARPA, or a KenLM probing binary

reordering:
  model: neural
  path: ../models/demo/paper.npz  # From btg train-reordering --architecture paper

search:
  beam: 40              # Hypotheses kept per span.
  threshold: 0.5        # Drop those this many times as likely as the best, or less; 0 keeps all.
  table_limit: 20       # Translations kept per source phrase; 0 keeps all.
  max_inversion: null   # The longest span that an inverted merge may make; 0 is monotone.
  max_span: 60          # Longer spans are built only from the sentence's start; 0 builds all.

# The defaults; `btg tune` finds better ones.
weights:
  lm: 0.5
  translation: [0.28, 0.22, 0.25, 0.125]  # p(f|e), lex(f|e), p(e|f), lex(e|f)
  word_penalty: -1.0                      # Lower gives longer translations.
  phrase_penalty: 0.22
  # reordering: left out, the model's file gives one weight for each of its scores.

text:
  segment: true  # The demo takes Chinese with or without spaces.
