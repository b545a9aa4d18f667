"""The engines: arrays in, arrays out, and no idea which game they are running."""
