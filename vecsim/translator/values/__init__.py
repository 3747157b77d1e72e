"""What a name can hold during translation, and the statements that working with it emits."""
