"""Runs a fabric and a cluster on one machine, for tests, demos and benchmarks.

twin/          one simulated SONiC switch, and its gNMI and SSH servers
twin_fabric/   a simulated switch for each Switch resource, with cables and traffic
packets/       real packets through Linux and FRR, programmed from simulated switches
cluster/       a real Kubernetes control plane with simulated nodes
kubelets/      real kubelets and containerd, in namespaces
containers/    SONiC's virtual switch under containerlab
conformance/   tests of Railwright's assumptions about SONiC, for `lab test`
sandbox        the operator, on `cluster` and `twin_fabric`
kubelet_site   the Helm chart and images, on `kubelets` and `twin_fabric`
demos/         the scripts of `demo`, `lab packets` and `lab kubelets`
"""
