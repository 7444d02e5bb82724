"""Other programs, on the same work. Each function imports its peer, so one that is not installed is left out."""
