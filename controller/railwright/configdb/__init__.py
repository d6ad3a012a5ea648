"""SONiC's configuration as data: entries, patches and each release's limits."""
