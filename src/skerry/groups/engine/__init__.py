"""A rule, a planner, and the engines that it chooses among."""
