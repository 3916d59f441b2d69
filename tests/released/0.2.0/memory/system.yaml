phrase_table: ../known/phrase-table.btg
language_model: ../known/lm.binary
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
  memory: [2.4, 30, -5.4, 1.3, 4.4, 0.6, 5, 0.45, 1.1, 2.2, 2.8, -1, 1.6]
confidence: [1.666, -0.223, 0.555, 0.368, 0.321, -1.074, 0.416, 1.03]
known_sentences: ../known/sentences.tm
text:
  source_language: en
  target_language: de
  casing: ../known/casing.json.gz
