"""The job of `Groups`: a rule, a planner, and the engines that it chooses among."""
