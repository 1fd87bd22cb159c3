"""Two sensors meet in a higher region, whose feedback lets one use what the other knows."""

from htmrs.cortical import CategoryEncoder, Hierarchy, Region

roads = CategoryEncoder(["gate", "lane", "fork", "beach", "cinema"])
skies = CategoryEncoder(["sun", "rain"])
ENDINGS = {"sun": "beach", "rain": "cinema"}


def walk(hierarchy: Hierarchy, sky: str, ending: str, learn: bool = True) -> float:
    """How surprising the walk's end is to the region that sees only the road."""
    hierarchy.reset()
    road = roads.encode_many(["gate", "lane", "fork", ending])
    return float(hierarchy.run(road, skies.encode_many([sky] * 4), learn=learn)[-1, 0])


for feedback in (False, True):
    hierarchy = Hierarchy([Region(roads.size), Region(skies.size)], feedback=feedback)
    for sky, ending in [*ENDINGS.items()] * 30:
        walk(hierarchy, sky, ending)
    usual, odd = (walk(hierarchy, "rain", end, learn=False) for end in ("cinema", "beach"))
    print(f"{feedback=}: in the rain, the cinema scores {usual:.2f} and the beach {odd:.2f}")
