"""The cheapest planning units that meet targets for their features."""
