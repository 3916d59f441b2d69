phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: neural
  path: neural.npz
search:
  preset: default
weights:
  lm: 0.425812
  translation: [-0.126268, 0.089458, 0.58275, 0.23283]
  word_penalty: -0.614224
  phrase_penalty: 0.184907
  reordering: [0.00219912, 0.097614, 0.209387, 0.268992, 0.356763, 0.516785, 1.09676, 0.890253]
