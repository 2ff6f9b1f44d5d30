"""What both models compute with: arrays on disk, on the host and on devices."""
