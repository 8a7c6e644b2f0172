"""The bridge engines: from land to islands, to candidate bridges, to the spanning forest."""
