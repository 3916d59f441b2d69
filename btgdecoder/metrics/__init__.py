"""BLEU and n-gram statistics, for tuning, evaluation and minimum-risk decoding."""
