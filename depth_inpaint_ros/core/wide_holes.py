"""The holes too wide to trust: a morphological opening, on bits packed 64 to a word."""

import numpy as np

COLOUR_SIZES = {(720, 1280), (1080, 1920), (1440, 2560), (1536, 2048), (2160, 3840), (3072, 4096)}


def _shifted(words: np.ndarray, bits: int) -> np.ndarray:
    """Bit i of the result is bit i + `bits` of `words`, or 0 beyond their ends."""
    whole, rest = divmod(bits, 64)
    margin = np.zeros(abs(whole) + 1, words.dtype)
    window = np.concatenate([margin, words, margin])[len(margin) + whole :][: len(words) + 1]
    return (window[:-1] >> np.uint64(rest)) | (window[1:] << np.uint64(64 - rest)) if rest else window[:-1]


def _swept(words: np.ndarray, side: int, steps: tuple[int, int], operation: np.ufunc) -> np.ndarray:
    """`operation` over `side` bits along each of `steps`, in about log2(side) passes."""
    for step in steps:
        span = 1
        while span < side:
            jump = min(span, side - span)
            words, span = operation(words, _shifted(words, jump * step)), span + jump
    return words


def wide_holes(blank: np.ndarray, share: float, fov: str) -> np.ndarray:
    """True under any all-blank square whose side is `share` of the width.

    A square may hang half out of the image. In the Kinect's colour-aligned frames, whose unlit border
    has no fixed shape and may be thin, it may hang out any amount.
    """
    height, width = blank.shape
    side = max(round(share * width), 1)
    before, after = (side - 1,) * 2 if fov == "auto" and blank.shape in COLOUR_SIZES else (side // 2, (side - 1) // 2)
    span = before + width + after
    pitch = (span // 64 + 1) * 64  # the False bits that end each row keep squares from wrapping
    padded, image = np.ones((before + height + after, pitch), bool), np.s_[before : before + height, before : before + width]
    padded[image], padded[:, span:] = blank, False
    corners = _swept(np.packbits(padded, bitorder="little").view("<u8"), side, (1, pitch), np.bitwise_and)
    covered = _swept(corners, side, (-1, -pitch), np.bitwise_or)
    return np.unpackbits(covered.view(np.uint8), bitorder="little").view(bool).reshape(padded.shape)[image]
