"""The sentences of explanations and verdicts, in English and in Korean."""

LANGUAGES = ("en", "ko")

_SENTENCES = {
    "too_large": (
        "The contest's maps have at least 3 cells, and sides of at most 10.",
        "문제의 지도는 칸이 3개 이상이고, 가로와 세로가 10 이하입니다.",
    ),
    "island_limits": (
        "The contest's maps have 2 to 6 islands.",
        "문제의 지도에는 섬이 2~6개 있습니다.",
    ),
    "outside": ("This input is outside those limits.\n", "이 입력은 그 제한을 벗어납니다.\n"),
    "islands": (
        "Land cells that share a side form an island. This map has {}:\n",
        "상하좌우로 붙어 있는 땅이 하나의 섬입니다. 이 지도에는 섬이 {}개 있습니다.\n",
    ),
    "cross": (
        "Bridges cross at +. They do not join there, and that cell is paid twice.\n",
        "+에서 다리가 교차합니다. 두 다리는 이어지지 않으며, 그 칸은 두 번 셉니다.\n",
    ),
    "kruskal": (
        "A bridge is a straight run of 2 or more sea cells between two islands. Take each\n"
        "pair's shortest in order, unless they are joined already (Kruskal).\n",
        "다리는 두 섬 사이의 바다를 일직선으로 잇고, 길이가 2 이상입니다. 섬 쌍마다 가장\n"
        "짧은 다리를 길이 순으로 보면서, 이미 연결된 쌍은 건너뜁니다 (크루스칼).\n",
    ),
    "taken": (
        "  {} - {}  length {}  {} to {}  taken: they were apart",
        "  {} - {}  길이 {}  {} ~ {}  선택: 아직 연결되지 않음",
    ),
    "skipped": (
        "  {} - {}  length {}  {} to {}  skipped: already joined",
        "  {} - {}  길이 {}  {} ~ {}  건너뜀: 이미 연결됨",
    ),
    "candidates": ("  ({:,} candidates in all)", "  (후보는 모두 {:,}개)"),
    "short_gaps": (
        "\nA gap of 1 cell is too short for a bridge, so these pairs have none: {}",
        "\n간격이 1칸이면 다리를 놓을 수 없으므로, 다음 쌍에는 다리가 없습니다: {}",
    ),
    "joined": (
        "\nAll islands are joined, so the answer is the total length:",
        "\n모든 섬이 연결되었으므로, 답은 다리 길이의 합입니다:",
    ),
    "not_joined": (
        "\n{} networks remain that cannot be joined, so the answer is:",
        "\n서로 연결할 수 없는 묶음이 {}개 남으므로, 답은 다음과 같습니다:",
    ),
    "seats": (
        "A group is 7 seats, joined side to side, of which at least 4 are S. It may branch.\n"
        "The same shape in another place is another group. The seats:\n",
        "그룹은 상하좌우로 이어진 7자리이고, 그중 4자리 이상이 S입니다. 갈래가 있어도 됩니다.\n"
        "모양이 같아도 위치가 다르면 다른 그룹입니다. 자리 배치는 다음과 같습니다.\n",
    ),
    "every_set": (
        "\nA walk from seat to seat misses the groups that branch. Try every set instead:\n\n"
        "  choose any 7 of the 25 seats     {:7,} sets\n"
        "  keep those with at least 4 S     {:7,}\n"
        "  keep those that a search joins   {:7,}",
        "\n한 칸씩 걸어가는 DFS는 갈래가 있는 그룹을 놓칩니다. 대신 모든 조합을 확인하세요.\n\n"
        "  25자리 중 7자리 고르기        {:7,}가지\n"
        "  S가 4개 이상인 것만 남기기    {:7,}\n"
        "  서로 이어진 것만 남기기       {:7,}",
    ),
    "first_groups": ("\nOnly the first {} groups are shown.", "\n처음 {}개의 그룹만 보여 줍니다."),
    "group": ("\nGroup {}, with {} S:", "\n그룹 {}, S는 {}개:"),
    "groups": ("\nThe number of such groups is:", "\n이런 그룹의 수는 다음과 같습니다:"),
    "passed": (
        "The program was right on {0:,} input{1}, with seed {2}. Its slowest run took {3:.3f} s.",
        "입력 {0:,}개에서 모두 맞았습니다 (시드 {2}). 가장 오래 걸린 실행은 {3:.3f}초입니다.",
    ),
    "failed": (
        "Try {} with seed {} failed: {}. On this input\n\n{}\nthe answer is {}, but {}",
        "{}번째 시도(시드 {})에서 실패했습니다: {}. 다음 입력에서\n\n{}\n정답은 {}인데, {}",
    ),
    "printed": ("it printed {}", "프로그램의 출력은 {}입니다."),
    "did": ("{}", "프로그램은 답을 내지 못했습니다 ({})."),
    "wrong answer": ("wrong answer", "틀렸습니다"),
    "crash": ("crash", "런타임 에러"),
    "time-out": ("time-out", "시간 초과"),
    "no number": ("no number", "출력이 정수 하나가 아님"),
    "alike": (
        "On all {} inputs tried, it answers as a program does that {}.",
        "시도한 입력 {}개 모두에서, 다음 실수를 한 프로그램과 답이 같습니다: {}.",
    ),
    "builds": (
        "Such a program builds on the cells marked *:",
        "그런 프로그램은 * 칸에 다리를 놓습니다.",
    ),
    "lacks": (
        "Such a program lacks the bridge marked *:",
        "그런 프로그램은 * 칸의 다리를 놓칩니다.",
    ),
    "counts": (
        "Such a program counts the group marked * too often:",
        "그런 프로그램은 *로 표시한 그룹을 실제보다 많이 셉니다.",
    ),
    "misses": (
        "Such a program misses the group marked *:",
        "그런 프로그램은 *로 표시한 그룹을 놓칩니다.",
    ),
    # The mistakes.
    "short": ("allows a bridge of length 1", "길이가 1인 다리를 허용합니다"),
    "long": ("allows no bridge of length 2", "길이가 2인 다리를 허용하지 않습니다"),
    "hidden": (
        "lets a gap of 1 hide a longer bridge between the same two islands",
        "두 섬 사이에 1칸 간격이 있으면 더 긴 다리까지 버립니다",
    ),
    "beside": (
        "joins an island that a bridge only passes",
        "다리가 옆을 지나가기만 하는 섬도 연결된 것으로 봅니다",
    ),
    "crossing": (
        "pays once for a cell where two bridges cross",
        "두 다리가 교차하는 칸을 한 번만 셉니다",
    ),
    "apart": (
        "checks that every island has a bridge, and not that all are joined",
        "모든 섬이 서로 연결되었는지가 아니라, 섬마다 다리가 있는지만 확인합니다",
    ),
    "unchecked": (
        "prints -1 only if it builds no bridge at all",
        "다리를 하나도 놓지 못했을 때만 -1을 출력합니다",
    ),
    "own_island": (
        "lets a bridge run on across its own island, counting only the water",
        "다리가 자기 섬을 다시 만나도 멈추지 않고, 바다 칸만 이어서 셉니다",
    ),
    "own_land": (
        "counts its own island's land in a bridge's length",
        "자기 섬의 땅까지 다리 길이에 포함합니다",
    ),
    "other_island": (
        "lets a bridge run on across another island after a gap of 1",
        "1칸 간격 뒤에 다른 섬을 만나도 멈추지 않고 그 섬을 가로지릅니다",
    ),
    "corners": ("joins land at corners", "대각선으로 닿은 땅을 같은 섬으로 봅니다"),
    "walk": (
        "walks from seat to seat, and so misses the groups that branch",
        "한 칸씩 걸어가며 탐색하므로 갈래가 있는 그룹을 놓칩니다",
    ),
    "walks": (
        "counts walks from seat to seat, and not groups",
        "그룹이 아니라 한 칸씩 걸어가는 경로의 수를 셉니다",
    ),
    "twice": (
        "counts a group again for each seat that it could have added last",
        "마지막에 추가한 자리가 다르면 같은 그룹을 또 셉니다",
    ),
    "wrap": (
        "takes the end of a row to touch the start of the next",
        "한 행의 끝과 다음 행의 처음을 인접한 것으로 봅니다",
    ),
    "diagonal": ("joins seats at corners", "대각선 자리를 인접한 것으로 봅니다"),
    "exactly_four": ("counts only groups with exactly 4 S", "S가 정확히 4개인 그룹만 셉니다"),
    "five": ("asks for more than 4 S", "S가 5개 이상인 그룹만 셉니다"),
    "neighbour": (
        "checks that each seat has a neighbour, and not that all are joined",
        "7자리가 모두 이어졌는지가 아니라, 자리마다 이웃이 있는지만 확인합니다",
    ),
}


def say(lang: str, sentence: str, *values: object) -> str:
    return _SENTENCES[sentence][LANGUAGES.index(lang)].format(*values)
