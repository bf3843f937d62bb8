"""Other projects' problems, as they are."""
