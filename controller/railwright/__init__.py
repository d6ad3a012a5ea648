"""Keeps a SONiC fabric lossless, tuned and isolated for the training jobs that run on it."""
