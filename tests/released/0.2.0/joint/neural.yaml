phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: neural
  path: neural.npz
search:
  preset: default
weights:
  lm: 0.916683
  translation: [0.114588, -0.0208119, 0.282324, 0.370492]
  word_penalty: -1.81093
  phrase_penalty: 1.35646
  reordering: [0.113022, 0.716566, -0.13914, 0.314726, 0.0651299, 0.306458, 0.167665]
checksums: [be023363-3c7233f0, ff10d913-0b7cf928, a7365fe8-3d447ccf]
