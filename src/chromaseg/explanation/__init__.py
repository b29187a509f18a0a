"""The diagram that `explain` draws."""
