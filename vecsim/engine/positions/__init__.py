"""Games as users read and write them: fields, attributes, moves as text, and symmetries."""
