"""The methods that count, list, sample and optimize partitions, and their planner."""
