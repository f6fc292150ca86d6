"""Arrays in, arrays out: the inpainter, its settings and its runners."""
