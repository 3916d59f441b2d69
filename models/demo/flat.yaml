phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: flat
search:
  preset: default
weights:
  lm: 0.388812
  translation: [0.535729, 1.38253, 1.80396, -0.360443]
  word_penalty: -0.807685
  phrase_penalty: 0.690855
  reordering: 0.0249857
