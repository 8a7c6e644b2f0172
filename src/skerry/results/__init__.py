"""What every job's results share: JSON, the formats that they are saved in, and plotting."""
