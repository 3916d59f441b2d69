phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: neural
  path: neural.npz
search:
  preset: default
weights:
  lm: 1.08202
  translation: [0.475878, 0.355043, 0.309486, 0.418909]
  word_penalty: -1.11604
  phrase_penalty: 0.637745
  reordering: [0.132788, 0.496484, 0.0706106]
checksums: [be023363-3c7233f0, ff10d913-0b7cf928, a7365fe8-2176f434]
