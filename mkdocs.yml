site_name: Railwright
site_dir: dist/site
strict: true
use_directory_urls: false  # So that the built site can be read from disk.
exclude_docs: tools/
not_in_nav: /readme.md
hooks: [docs/tools/repository_links.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - toc:
      permalink: true
      # GitHub's anchors, so that a link works both on the site and in the repository.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format

nav:
  - index.md
  - tutorial.md
  - How-to guides:
      - Set up:
          - how-to/design-a-fabric.md
          - how-to/import-cabling.md
          - how-to/add-a-platform.md
          - how-to/secure-gnmi.md
          - how-to/use-ssh.md
          - how-to/install.md
          - how-to/adopt-a-fabric.md
          - how-to/configure-nics.md
          - how-to/plan-and-apply.md
          - how-to/link-two-sites.md
          - how-to/encrypt-site-links.md
      - Tenants and jobs:
          - how-to/choose-a-profile.md
          - how-to/reach-storage.md
          - how-to/isolate-with-vrfs.md
          - how-to/give-a-tenant-a-prefix.md
          - how-to/attach-pods-to-prefixes.md
          - how-to/dedicate-nodes.md
          - how-to/pack-jobs.md
          - how-to/hold-jobs-in-kueue.md
          - how-to/run-slurm.md
      - Change a fabric:
          - how-to/roll-out-a-change.md
          - how-to/undo-a-rollout.md
          - how-to/approve-a-revocation.md
          - how-to/drain-a-switch.md
          - how-to/change-a-link.md
          - how-to/split-a-vlan.md
          - how-to/rename-a-switch.md
          - how-to/add-site-configuration.md
          - how-to/unmanage-switches.md
          - how-to/uninstall.md
      - Monitor and measure:
          - how-to/verify-a-fabric.md
          - how-to/monitor.md
          - how-to/scale-the-operator.md
          - how-to/open-the-dashboard.md
          - how-to/predict-bandwidth.md
          - how-to/check-a-benchmark.md
      - Troubleshoot:
          - how-to/find-why-a-job-waits.md
          - how-to/diagnose-a-slow-job.md
          - how-to/open-isolation.md
          - how-to/release-a-quarantine.md
          - how-to/repair-a-switch.md
          - how-to/restore-etcd.md
      - Labs:
          - how-to/run-the-packet-lab.md
          - how-to/run-on-real-kubelets.md
          - how-to/run-a-containerlab.md
          - how-to/test-a-switch.md
  - Explanation:
      - explanation/pod-lifecycle.md
      - explanation/isolation.md
      - explanation/configuration.md
      - explanation/rollouts.md
      - explanation/operator.md
      - explanation/sharding.md
      - explanation/a-million-gpus.md
      - explanation/security.md
      - explanation/models.md
  - Reference:
      - reference/commands.md
      - reference/cli.md
      - reference/resources.md
      - reference/conditions.md
      - reference/workloads.md
      - reference/kueue.md
      - reference/slurm.md
      - reference/chart-values.md
      - reference/permissions.md
      - reference/metrics.md
      - reference/hosts.md
      - reference/diagnostics.md
      - reference/limits.md
      - reference/acl-rules.md
      - reference/switch-configuration.md
      - reference/links.md
      - reference/vrf-lite.md
      - reference/switch-access.md
      - reference/verify.md
      - reference/design.md
      - reference/importers.md
      - reference/lldp.md
      - reference/chassis.md
      - reference/sites.md
      - reference/simulated-switch.md
      - reference/packet-lab.md
      - reference/assumptions.md
      - support.md
      - performance.md
      - glossary.md
  - Project:
      - architecture.md
      - development.md
      - changelog.md
