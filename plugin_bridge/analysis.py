"""Text to terms, as the servers' `standard`, `lowercase`, `asciifolding`, `stop` and `snowball` do it."""

import unicodedata
import zlib
from collections.abc import Collection
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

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


@lru_cache(maxsize=200_000)
def _terms_of_token(token: str) -> tuple[str, ...]:
    return tuple(_STEMMER.stemWords(words(token)))


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(_terms_of_token, text.split())))


def keys_of(texts: Collection[str]) -> NDArray[np.uint32]:
    """A 32-bit key for each text, so that sets of them can be compared as arrays."""
    return np.fromiter(map(zlib.crc32, map(str.encode, texts)), np.uint32, len(texts))
