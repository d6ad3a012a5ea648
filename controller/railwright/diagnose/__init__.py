"""Why a job is slow. Start at `verdict.py`; each kind of cause has a module of its own."""
