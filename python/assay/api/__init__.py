"""The public calls, and what they share with the bridge."""
