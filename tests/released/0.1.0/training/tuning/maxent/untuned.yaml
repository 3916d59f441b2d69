phrase_table: ../../phrase-table.btg
language_model: ../../lm.binary
reordering:
  model: maxent
  path: ../../maxent.npz
search:
  preset: default
weights:
  lm: 0.5
  word_penalty: -1.0
  phrase_penalty: 0.22
text:
  source_language: zh
  target_language: en
  casing: ../../casing.json.gz
