"""Drafts resources from existing data, with a TODO comment wherever a person must decide.

`cabling/` reads a cabling sheet, `switches/` reads CONFIG_DBs, and `platform/` an hwsku folder.
"""
