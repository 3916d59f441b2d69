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
confidence: [1.666, -0.223, 0.555, 0.368, 0.321, -1.074, 0.416, 1.03]
known_sentences: sentences.tm
text:
  source_language: en
  target_language: de
  casing: casing.json.gz
checksums: [be023363-8fe3cdd3, ff10d913-7b1b672a, 5bab815d-db40031c, c4dad02a-f91dc909]
