"""Why a sentence was translated as it was: `btg explain`. May import the decoder and below."""
