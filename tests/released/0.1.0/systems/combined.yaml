phrase_table: phrase-table.gz
language_model: lm.arpa.gz
reordering:
  - {model: neural, path: neural.npz}
  - {model: maxent, path: maxent.npz}
  - {model: flat, straight_probability: 0.9}
search:
  preset: paper
  beam: 20
  pop_limit: 30
  recombine: true
  threshold: 0.4
  table_limit: 10
  max_inversion: 8
  max_span: 12
  left_branching: false
  merge_threshold: 0.1
