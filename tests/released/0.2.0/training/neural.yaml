phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
- model: distance
- model: neural
  path: neural.npz
features:
  word_choice:
    kind: word_choice
    path: word-choice.npz
search:
  preset: default
  algorithm: stack
weights:
  lm: 0.203029
  translation: [0.166557, 0.272661, 0.450516, 0.340731]
  word_penalty: -0.7965
  phrase_penalty: 0.178784
  reordering: [-0.0053736, 1.4683, 0.269425, 0.35391, 0.184651]
  word_choice: 0.409938
checksums: [be023363-8ddd8a67, ff10d913-e44280fd, a7365fe8-19e908a5, a444cc32-3b122b22]
