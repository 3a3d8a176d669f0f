"""The thesis's models: a window of past days goes in, and one day's two targets come out."""
