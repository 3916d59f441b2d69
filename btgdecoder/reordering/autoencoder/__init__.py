"""The recursive autoencoders of Li, Liu and Sun (EMNLP 2013): kernels, search part and trainer."""
