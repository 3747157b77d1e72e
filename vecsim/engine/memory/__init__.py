"""What a simulator holds on its device: games, outputs, parameters, actions and errors."""
