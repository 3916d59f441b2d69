"""The word aligner: two hidden Markov models, one for each direction, trained to agree."""
