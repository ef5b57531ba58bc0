"""Mathematics with no notion of a class."""
