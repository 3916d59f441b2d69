phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: flat
search:
  preset: default
weights:
  lm: 0.716535
  translation: [0.0672496, 0.533009, 1.63465, 0.0177035]
  word_penalty: -1.0405
  phrase_penalty: -1.8906
  reordering: 0.0947547
