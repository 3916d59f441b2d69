phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: neural
  path: neural.npz
search:
  preset: default
weights:
  lm: 0.790559
  translation: [0.0480977, 0.684844, 0.735756, 0.19322]
  word_penalty: -1.09282
  phrase_penalty: -1.22369
  reordering: [0.217387, -0.483083, 0.255845, 0.169702]
text:
  segment: true
