phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: neural
  path: paper.npz
search:
  preset: default
weights:
  lm: 0.637325
  translation: [0.598318, 0.127104, 1.32211, 0.16936]
  word_penalty: -1.62417
  phrase_penalty: -0.0601553
  reordering: 1.45646
