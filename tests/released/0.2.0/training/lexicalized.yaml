phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
- model: distance
- model: lexicalized
  path: reordering-table.gz
  type: hier-msd-bidirectional-fe
search:
  preset: default
  algorithm: stack
weights:
  lm: 0.181766
  translation: [0.138871, 0.245368, 0.377694, 0.252853]
  word_penalty: -0.998315
  phrase_penalty: 0.243648
  reordering: [0.036243, 0.510502, 0.34629, 0.276264, 0.513223, 0.362127, 0.211834]
checksums: [be023363-8ddd8a67, ff10d913-e44280fd, 6dc84950-bdc2657b]
