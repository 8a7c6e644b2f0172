"""The group engines: from the rules to the choice of engine, to grow, slide or sweep."""
