phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: maxent
  path: maxent.npz
search:
  preset: default
weights:
  lm: 0.598028
  translation: [0.851843, 0.245766, 0.699886, 0.547274]
  word_penalty: -1.07694
  phrase_penalty: -0.126997
  reordering: 1.84826
text:
  segment: true
