phrase_table: ../joint/phrase-table.btg
language_model: ../joint/lm.binary
reordering:
  model: neural
  path: ../joint/neural.npz
features:
  right_to_left: {kind: right_to_left, path: right-to-left.npz}
search:
  preset: default
weights:
  lm: 0.916683
  translation: [0.114588, -0.0208119, 0.282324, 0.370492]
  word_penalty: -1.81093
  phrase_penalty: 1.35646
  reordering: [0.113022, 0.716566, -0.13914, 0.314726, 0.0651299, 0.306458, 0.167665]
