"""Writing Conefor's node and distance files."""

from skerry.bridges.write.map_files import whole_ids
from skerry.io.records import record_rows
from skerry.io.targets import check_target
from skerry.io.text.write import write_table
from skerry.model.tables import Records, records_of
from skerry.results.formats import conefor_paths
from skerry.runtime.arrays import Array
from skerry.runtime.atomic import replacing


def save_conefor(
    prefix: str,
    ids: Array | None,
    weights: Array,
    links: Records,
    overwrite: bool,
    existing: int | None = None,
) -> None:
    """Write both files, or neither. Any patches after the first `existing` are candidates."""
    node_path, distance_path = conefor_paths(prefix)
    check_target(node_path, [".txt"], overwrite)
    check_target(distance_path, [".txt"], overwrite)
    ids = whole_ids(ids, len(weights), "a Conefor file")
    measure = "probability" if "probability" in links.dtype.names else "length"
    columns = {end: ids[links[end] - 1] for end in ("island_a", "island_b")}
    columns[measure] = links[measure]
    nodes_columns = [ids.tolist(), weights.tolist()]
    if existing is not None:
        nodes_columns.append([int(patch < existing) for patch in range(len(ids))])
    with replacing(node_path) as nodes, replacing(distance_path) as distances:
        write_table(nodes, None, zip(*nodes_columns, strict=True), "\t")
        write_table(distances, None, record_rows(records_of(columns)), "\t")
