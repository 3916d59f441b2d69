phrase_table: earlier/flat/phrase-table.btg
language_model: lm.binary
reordering:
  model: distance
search:
  preset: default
  algorithm: stack
weights:
  lm: 0.293851
  translation: [0.360752, 0.342427, 0.382524, 0.240929]
  word_penalty: -0.895997
  phrase_penalty: 0.32888
  reordering: -0.0496405
checksums: [ccf92aa5-3c7233f0, ff10d913-e44280fd]
