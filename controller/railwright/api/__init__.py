"""The resources as pydantic models: the one source of CRDs and reference docs."""
