"""Text to terms, as the servers' `standard`, `lowercase`, `asciifolding`, `stop` and `snowball` do it."""

import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

Keys = NDArray[np.uint32]
KEY = np.dtype("<u4")

# Unicode's word boundaries (UAX #29): "U.S" and "1,000.5" are one word each, and an ideograph is a word alone.
_ALONE = r"[\p{Han}\p{Hiragana}]"
_KATAKANA = r"[\p{Katakana}ー]"
_LETTERS = rf"[[\p{{Alphabetic}}\p{{M}}\u00AD]--{_ALONE}--{_KATAKANA}]+"
_PART = rf"(?:{_LETTERS}(?:['‘’.:·]{_LETTERS})*|\d+(?:['‘’.,;]\d+)*)"
WORD = rf"(?:_*{_PART}_*)+|{_KATAKANA}+|{_ALONE}"
LONGEST_WORD = 255

_WORDS = (
    TextAnalyzerBuilder(Tokenizer.regex(WORD))
    .filter(Filter.remove_long(LONGEST_WORD))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.stopword("english"))
    .build()
)
_STEMMER = Stemmer("english", 0)  # Tantivy's own stemmer is a later Snowball than Lucene's.


def normalise(text: str) -> str:
    """Text as every engine is given it: none folds a detached accent, and they lower-case İ differently."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("İ", "I")


def words(text: str) -> list[str]:
    """The unstemmed word behind each of `terms(text)`."""
    return _WORDS.analyze(normalise(text))


def stem(word: str) -> str:
    return str(_STEMMER.stemWord(word))


def terms(text: str) -> list[str]:
    stems: list[str] = _STEMMER.stemWords(words(text))
    return stems


def keys_of(texts: Collection[str]) -> Keys:
    """A 32-bit key for each text, so that sets of them can be compared as arrays."""
    return np.fromiter(map(crc32, map(str.encode, texts)), KEY, len(texts))


def _packed_keys(token: str) -> bytes:
    return b"".join([crc32(term.encode()).to_bytes(KEY.itemsize, "little") for term in terms(token)])


_cached_keys = lru_cache(200_000)(_packed_keys)


def packed_term_keys(text: str) -> bytes:
    """The bytes of `keys_of(terms(text))`, several times faster, because tables repeat their words."""
    tokens = text.split()
    has_long_token = len(text) > LONGEST_WORD and max(map(len, tokens), default=0) > LONGEST_WORD
    return b"".join(map(_packed_keys if has_long_token else _cached_keys, tokens))


def term_keys(texts: Iterable[str]) -> tuple[Keys, NDArray[np.int64]]:
    """The keys of all the texts' terms, and how many terms each text has."""
    packed = list(map(packed_term_keys, texts))
    return np.frombuffer(b"".join(packed), KEY), np.array(list(map(len, packed)), int) // KEY.itemsize
