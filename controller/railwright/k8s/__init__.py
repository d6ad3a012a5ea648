"""Everything that speaks to Kubernetes: watches, job kinds, status and leadership."""
