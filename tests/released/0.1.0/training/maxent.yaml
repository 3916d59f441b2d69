phrase_table: phrase-table.btg
language_model: lm.binary
reordering:
  model: maxent
  path: maxent.npz
search:
  preset: default
weights:
  lm: 0.255993
  translation: [0.109078, 2.40428, 0.287246, 0.214391]
  word_penalty: -0.989563
  phrase_penalty: -0.792113
  reordering: 0.942333
text:
  source_language: zh
  target_language: en
  casing: casing.json.gz
