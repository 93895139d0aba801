"""Records what A2A agents say to each other, for a2ascope."""
