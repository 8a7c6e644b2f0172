"""The job of `Partitions`: two engines that lay out all partitions as paths, and their planner."""
