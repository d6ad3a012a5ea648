"""Makes a Platform from one of SONiC's hwsku folders."""
