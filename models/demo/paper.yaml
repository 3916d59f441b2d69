phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: neural
  path: paper.npz
search:
  preset: default
weights:
  lm: 0.45282
  translation: [0.00332699, 0.124642, 0.690191, 0.252118]
  word_penalty: -1.1015
  phrase_penalty: -0.494114
  reordering: 2.87629
text:
  segment: true
