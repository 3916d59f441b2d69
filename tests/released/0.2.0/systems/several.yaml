phrase_table: [phrase-table.btg, ../training/phrase-table.btg]
language_model: [lm.binary, ../training/lm.binary]
reordering: {model: neural, path: neural.npz}
features:
  choice: {kind: word_choice, path: ../training/word-choice.npz}
  terms: {kind: dictionary, path: dictionary.tsv}
rescoring:
  size: 10
  decision: mbr
weights:
  lm: [0.2, 0.3]
  terms: [0.1, 0.9]
