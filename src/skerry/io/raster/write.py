"""Writing a raster in the format that its file's extension names."""

from skerry.io.raster.blocks import RasterBlocks
from skerry.io.targets import RASTERS
from skerry.io.text.write import write_text_map


def write_raster(path: str, raster: RasterBlocks) -> None:
    if path.endswith(".npy"):
        from skerry.io.raster.npy import write_npy

        write_npy(path, raster)
    else:
        from skerry.io.raster.geotiff import write_geotiff

        write_geotiff(path, raster)


def write_mask(path: str, mask: RasterBlocks) -> None:
    """Write a boolean raster, which may also go to text or to an image."""
    if path.endswith(RASTERS):
        write_raster(path, mask)
    elif path.endswith((".txt", ".csv")):
        write_text_map(path, mask.blocks, "," if path.endswith(".csv") else " ")
    else:
        from skerry.io.raster.image import write_mask_image

        write_mask_image(path, mask)
