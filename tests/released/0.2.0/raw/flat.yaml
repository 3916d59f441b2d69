phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: flat
search:
  preset: default
weights:
  lm: 0.5
  translation: [0.28, 0.22, 0.25, 0.125]
  word_penalty: -1.0
  phrase_penalty: 0.22
  reordering: 3.4
text:
  source_language: en
  target_language: de
  casing: casing.json.gz
checksums: [be023363-8fe3cdd3, ff10d913-7b1b672a, 5bab815d-db40031c]
