"""What groups and partitions share: rules, amounts, and lists of what was found."""
