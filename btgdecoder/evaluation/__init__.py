"""BLEU, significance and reports. Imports the decoder and below."""
