"""Phrase-based translation with BTG decoding and neural reordering."""
