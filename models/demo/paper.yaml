phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: neural
  path: paper.npz
search:
  preset: default
weights:
  lm: 0.86179
  translation: [0.638761, 0.981167, 1.02225, 0.0227398]
  word_penalty: -0.381312
  phrase_penalty: -0.255682
  reordering: 1.8313
