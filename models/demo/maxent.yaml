phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: maxent
  path: maxent.npz
search:
  preset: default
weights:
  lm: 0.67565
  translation: [1.3995, 0.162441, 0.415633, 0.855826]
  word_penalty: -1.24303
  phrase_penalty: 0.173498
  reordering: 1.06942
