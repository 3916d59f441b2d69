phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: maxent
  path: maxent.npz
search:
  preset: default
weights:
  lm: 0.92825
  translation: [0.0268187, 1.05626, 1.04272, -0.0345882]
  word_penalty: 0.0681142
  phrase_penalty: 0.531323
  reordering: 2.30692
