"""Ordering candidates, so that ties fall the same way everywhere and no page crowds the list."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from plugin_bridge.card import Card
from plugin_bridge.overlap import Scores

TABLES_A_PAGE = 2


class Order(NamedTuple):
    """Places in the list of candidates. `surplus` are a page's tables past its share, which come last."""

    best: list[int]
    surplus: list[int]


def order_candidates(cards: Sequence[Card], scores: Scores) -> Order:
    order = Order([], [])
    shown: Counter[str] = Counter()
    for _, _, place in sorted(zip((-scores).tolist(), (card.id for card in cards), range(len(cards)), strict=True)):
        shown[cards[place].page] += 1
        (order.best if shown[cards[place].page] <= TABLES_A_PAGE else order.surplus).append(place)
    return order


def crowding_pages(cards: Sequence[Card], depth: int, wanted: int) -> tuple[str, ...]:
    """The pages whose tables have left too few places among `depth` candidates for other pages' tables."""
    sizes = Counter(card.page for card in cards)
    usable = sum(min(size, TABLES_A_PAGE) for size in sizes.values())
    if len(cards) < depth or usable >= max(wanted, depth // 4):
        return ()
    return tuple(sorted(page for page, size in sizes.items() if size > TABLES_A_PAGE))
