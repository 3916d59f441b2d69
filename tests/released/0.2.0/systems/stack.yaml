phrase_table: ../training/phrase-table.btg
language_model: ../training/lm.binary
lm_order: 2
reordering:
  - {model: distance}
  - {model: lexicalized, path: ../training/reordering-table.gz, type: hier-msd-bidirectional-fe}
  - {model: neural, path: orientation.npz}
features:
  choice: {kind: word_choice, path: ../training/word-choice.npz}
search:
  algorithm: stack
  beam: 50
  distortion_limit: 5
  table_ranking: estimate
weights:
  choice: 0.4
text:
  unknown: drop_words
