"""What the commands share: flags, inputs, the output folder and the terminal."""
