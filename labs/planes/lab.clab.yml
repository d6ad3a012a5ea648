# Written by `railwright lab generate`. Start it with `railwright lab up`.
# Left out or changed:
# - The ASIC: the kernel forwards, so ACLs, buffers, PFC and ECN are set but do not act
# - RDMA, NICs' settings and Kubernetes: hosts are plain Linux containers
# - gNMI, and routes between switches: sonic-vs runs no daemon that sets up BGP
# - Hardware, since every switch is a Force10-S6000 at 40G: Arista-7060X6-64PE-B-O128
# - Breakout: plane-0, plane-1
name: "planes"
mgmt:
  network: "clab-planes"
  ipv4-subnet: 198.19.24.0/22
topology:
  kinds:
    linux:
      image: wbitt/network-multitool:3.22.2
    sonic-vs:
      # SONiC's images come as files, so never pull: a registry's image would be untrusted.
      image-pull-policy: Never
  nodes:
    "plane-0":
      kind: sonic-vs
      image: "docker-sonic-vs:202605"
      binds: ["configs/plane-0.json:/startup.json:ro"]
      stages:
        configure:
          exec:
            - {phase: on-enter, command: cp /startup.json /etc/sonic/config_db.json}
            - {phase: on-enter, command: ip link set eth1 arp off}
            - {phase: on-enter, command: sysctl -qw net.ipv6.conf.eth1.disable_ipv6=1}
            - {phase: on-enter, command: ip link set eth2 arp off}
            - {phase: on-enter, command: sysctl -qw net.ipv6.conf.eth2.disable_ipv6=1}
            - {phase: on-enter, command: ip link set eth3 arp off}
            - {phase: on-enter, command: sysctl -qw net.ipv6.conf.eth3.disable_ipv6=1}
    "plane-1":
      kind: sonic-vs
      image: "docker-sonic-vs:202605"
      binds: ["configs/plane-1.json:/startup.json:ro"]
      stages:
        configure:
          exec:
            - {phase: on-enter, command: cp /startup.json /etc/sonic/config_db.json}
            - {phase: on-enter, command: ip link set eth1 arp off}
            - {phase: on-enter, command: sysctl -qw net.ipv6.conf.eth1.disable_ipv6=1}
            - {phase: on-enter, command: ip link set eth2 arp off}
            - {phase: on-enter, command: sysctl -qw net.ipv6.conf.eth2.disable_ipv6=1}
            - {phase: on-enter, command: ip link set eth3 arp off}
            - {phase: on-enter, command: sysctl -qw net.ipv6.conf.eth3.disable_ipv6=1}
    "node-0":
      kind: linux
      exec:
        - "ip address add 10.128.0.1/31 dev eth1"
        - "ip rule add from 10.128.0.1 table 1001"
        - "ip route replace default via 10.128.0.0 dev eth1 table 1001"
        - "ip route add 10.128.0.0/16 via 10.128.0.0 dev eth1 metric 1001"
        - "ip address add 10.128.1.1/31 dev eth2"
        - "ip rule add from 10.128.1.1 table 1002"
        - "ip route replace default via 10.128.1.0 dev eth2 table 1002"
    "node-1":
      kind: linux
      exec:
        - "ip address add 10.128.0.3/31 dev eth1"
        - "ip rule add from 10.128.0.3 table 1001"
        - "ip route replace default via 10.128.0.2 dev eth1 table 1001"
        - "ip route add 10.128.0.0/16 via 10.128.0.2 dev eth1 metric 1001"
        - "ip address add 10.128.1.3/31 dev eth2"
        - "ip rule add from 10.128.1.3 table 1002"
        - "ip route replace default via 10.128.1.2 dev eth2 table 1002"
    "node-2":
      kind: linux
      exec:
        - "ip address add 10.128.0.5/31 dev eth1"
        - "ip rule add from 10.128.0.5 table 1001"
        - "ip route replace default via 10.128.0.4 dev eth1 table 1001"
        - "ip route add 10.128.0.0/16 via 10.128.0.4 dev eth1 metric 1001"
        - "ip address add 10.128.1.5/31 dev eth2"
        - "ip rule add from 10.128.1.5 table 1002"
        - "ip route replace default via 10.128.1.4 dev eth2 table 1002"
  links:
    - {endpoints: ["plane-0:eth1", "node-0:eth1"], mtu: 9100}  # "rdma0p0"
    - {endpoints: ["plane-0:eth2", "node-1:eth1"], mtu: 9100}  # "rdma0p0"
    - {endpoints: ["plane-0:eth3", "node-2:eth1"], mtu: 9100}  # "rdma0p0"
    - {endpoints: ["plane-1:eth1", "node-0:eth2"], mtu: 9100}  # "rdma0p1"
    - {endpoints: ["plane-1:eth2", "node-1:eth2"], mtu: 9100}  # "rdma0p1"
    - {endpoints: ["plane-1:eth3", "node-2:eth2"], mtu: 9100}  # "rdma0p1"
