"""A student's program for either problem. Its second argument names the mistake to make."""

import sys

STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))


def islands_of(land):
    owners = {}
    for start in sorted(land):
        stack = [] if start in owners else [start]
        while stack:
            row, col = cell = stack.pop()
            owners[cell] = start
            stack += {(row + a, col + b) for a, b in STEPS} & land - owners.keys()
    return owners


def gaps(owners, mistake):
    """Yield the length, the two islands and the cells of each straight run of sea."""
    for (row, col), island in owners.items():
        for down, right in STEPS:
            cells = []
            for step in range(1, 11):
                cell = row + step * down, col + step * right
                if mistake == "own_island" and owners.get(cell) == island:
                    continue
                if cell in owners:
                    if cells and owners[cell] != island:
                        yield len(cells), island, owners[cell], cells
                    break
                cells.append(cell)
                beside = owners.get((cell[0] + right, cell[1] + down), island)
                if mistake == "beside" and beside != island:
                    yield len(cells), island, beside, list(cells)


def bridge_total(text, mistake):
    rows = [line.split() for line in text.splitlines()[1:]]
    owners = islands_of(
        {(r, c) for r, row in enumerate(rows) for c, x in enumerate(row) if x == "1"}
    )
    found = sorted(gaps(owners, mistake))
    hidden = {(a, b) for length, a, b, _ in found if length == 1 and mistake == "hidden"}
    networks = {island: island for island in owners.values()}
    paid = []
    bridged = set()
    for length, a, b, cells in found:
        is_legal = (length > 1 or mistake == "short") and (a, b) not in hidden
        if is_legal and networks[a] != networks[b]:
            networks = {x: networks[a] if y == networks[b] else y for x, y in networks.items()}
            paid += cells
            bridged |= {a, b}
    is_joined = len(set(networks.values())) == 1
    if is_joined or (mistake == "apart" and len(bridged) == len(networks)):
        return len(set(paid) if mistake == "crossing" else paid)
    return -1


def group_count(text, mistake):
    seats = "".join(text.split())
    around = [
        [
            other
            for other in range(25)
            if abs(seat - other) == 5
            or (abs(seat - other) == 1 and (mistake == "wrap" or seat // 5 == other // 5))
        ]
        for seat in range(25)
    ]
    groups = {(frozenset([seat]), seat) for seat in range(25)}
    for _ in range(6):
        groups = {
            (group | {other}, other if mistake in ("walk", "twice") else 0)
            for group, last in groups
            for seat in ([last] if mistake == "walk" else group)
            for other in around[seat]
            if other not in group
        }
    kept = [group for group, _ in groups if sum(seats[seat] == "S" for seat in group) >= 4]
    return len(kept if mistake == "twice" else set(kept))


if __name__ == "__main__":
    solve = bridge_total if sys.argv[1] == "17472" else group_count
    print(solve(sys.stdin.read(), sys.argv[2]))
