"""Each group yields its cases, and does no work until one is timed."""
