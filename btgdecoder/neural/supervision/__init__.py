"""Examples for the network, from word alignments."""
