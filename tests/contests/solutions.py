"""Right solutions in several styles, and their mutants: each has one small change."""

import ast
import copy
import inspect
import signal


def kruskal(grid):
    n, m = len(grid), len(grid[0])
    owner = [[0] * m for _ in range(n)]
    steps = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    count = 0
    for i in range(n):
        for j in range(m):
            if grid[i][j] and not owner[i][j]:
                count += 1
                owner[i][j] = count
                queue = [(i, j)]
                for y, x in queue:
                    for dy, dx in steps:
                        p, q = y + dy, x + dx
                        if 0 <= p < n and 0 <= q < m and grid[p][q] and not owner[p][q]:
                            owner[p][q] = count
                            queue.append((p, q))
    edges = []
    for i in range(n):
        for j in range(m):
            for dy, dx in steps if owner[i][j] else []:
                y, x, length = i + dy, j + dx, 0
                while 0 <= y < n and 0 <= x < m:
                    if owner[y][x] == owner[i][j]:
                        break
                    if owner[y][x]:
                        if length >= 2:
                            edges.append((length, owner[i][j], owner[y][x]))
                        break
                    y, x, length = y + dy, x + dx, length + 1
    edges.sort()
    parent = list(range(count + 1))
    total = used = 0
    for length, a, b in edges:
        while parent[a] != a:
            a = parent[a]
        while parent[b] != b:
            b = parent[b]
        if a != b:
            parent[a] = b
            total += length
            used += 1
    return total if used == count - 1 else -1


def prim(grid):
    n, m = len(grid), len(grid[0])
    owner = [[0] * m for _ in range(n)]

    def fill(y, x, mark):
        if y < 0 or x < 0 or y >= n or x >= m or not grid[y][x] or owner[y][x]:
            return 0
        owner[y][x] = mark
        fill(y + 1, x, mark)
        fill(y - 1, x, mark)
        fill(y, x + 1, mark)
        fill(y, x - 1, mark)
        return 1

    count = 0
    for cell in range(n * m):
        count += fill(cell // m, cell % m, count + 1)
    cost = [[9] * 7 for _ in range(7)]
    for line in owner + list(zip(*owner, strict=True)):
        last = gap = 0
        for mark in line:
            if mark == 0:
                gap += 1
                continue
            if last > 0 and gap > 1:
                cost[last][mark] = min(cost[last][mark], gap)
                cost[mark][last] = min(cost[mark][last], gap)
            last = mark
            gap = 0
    joined = [1]
    total = 0
    while len(joined) < count:
        others = [b for b in range(1, count + 1) if b not in joined]
        length, island = min((cost[a][b], b) for a in joined for b in others)
        if length == 9:
            return -1
        total += length
        joined.append(island)
    return total


def growing(grid):
    groups = {frozenset([(y, x)]) for y in range(5) for x in range(5)}
    for _ in range(6):
        grown = set()
        for group in groups:
            for y, x in group:
                for p, q in ((y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1)):
                    if 0 <= p < 5 and 0 <= q < 5 and (p, q) not in group:
                        grown.add(group | {(p, q)})
        groups = {group for group in grown if sum(not grid[y][x] for y, x in group) <= 3}
    return len(groups)


def bits(grid):
    seen = set()

    def add(group, size, allies):
        if group in seen or size - allies > 3:
            return 0
        seen.add(group)
        if size == 7:
            return 1
        near = group << 5 | group >> 5 | (group & 0xF7BDEF) << 1 | (group & 0x1EF7BDE) >> 1
        free = [x for x in range(25) if (near & ~group) >> x & 1]
        return sum(add(group | 1 << x, size + 1, allies + grid[x // 5][x % 5]) for x in free)

    return sum(add(1 << x, 1, grid[x // 5][x % 5]) for x in range(25))


OTHERS = {
    ast.Lt: [ast.LtE],
    ast.LtE: [ast.Lt],
    ast.Gt: [ast.GtE, ast.Eq],
    ast.GtE: [ast.Gt, ast.Eq],
    ast.Eq: [ast.GtE, ast.LtE],
    ast.NotEq: [ast.Lt, ast.Gt],
}
NAMES = {"n": "m", "m": "n", "min": "max"}


def changes(node):
    if isinstance(node, ast.Constant) and type(node.value) is int:
        yield from (ast.Constant(node.value + step) for step in (-1, 1))
    elif isinstance(node, ast.Compare):
        for index, sign in enumerate(node.ops):
            for other in OTHERS.get(type(sign), ()):
                signs = [*node.ops[:index], other(), *node.ops[index + 1 :]]
                yield ast.Compare(node.left, signs, node.comparators)
    elif isinstance(node, ast.BoolOp):
        for dropped in node.values:
            kept = [each for each in node.values if each is not dropped]
            yield ast.BoolOp(node.op, kept) if len(kept) > 1 else kept[0]
    elif isinstance(node, ast.Name) and node.id in NAMES and isinstance(node.ctx, ast.Load):
        yield ast.Name(NAMES[node.id], ast.Load())
    elif isinstance(node, ast.Break | ast.Continue | ast.Expr | ast.AugAssign | ast.Assign):
        yield ast.Pass()


def mutants(solution):
    """Yield the source of each, and the function."""
    tree = ast.parse(inspect.getsource(solution))
    for node in list(ast.walk(tree)):
        for change in changes(node):
            source = ast.unparse(ast.fix_missing_locations(copy.deepcopy(tree, {id(node): change})))
            exec(source, names := {})
            yield source, names[solution.__name__]


def outcome(solution, marks, seconds):
    """Return its answer, or `None` if it crashes or uses up so many seconds of a processor."""

    def stop(*_):
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        answer = solution(marks.astype(int).tolist())
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except Exception:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return None
    return answer
