phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: flat
search:
  preset: default
weights:
  lm: 0.563915
  translation: [0.415127, 0.175979, 1.11659, 0.534969]
  word_penalty: -1.68674
  phrase_penalty: -1.404
  reordering: 0.0976725
text:
  segment: true
