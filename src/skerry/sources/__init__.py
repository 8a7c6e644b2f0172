"""What jobs share in reading: files, land, costs, cells and checks of arguments."""
