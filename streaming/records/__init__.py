"""What the scripts share: the streaming protocol, the formats, the arithmetic. Standard library only."""
