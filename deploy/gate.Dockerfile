# From the repository's root:
#   docker build -f deploy/gate.Dockerfile -t REGISTRY/railwright-gate:0.1.0 .
# Any image whose /bin/busybox is linked statically.
ARG BASE=busybox:1.37-musl

FROM ${BASE} AS build
COPY controller/railwright/agents/gate.sh /gate/bin/railwright-gate
RUN cd /gate/bin && cp /bin/busybox . && chmod 755 . busybox railwright-gate \
 && for name in sh sha256sum sleep timeout wget; do ln -s busybox $name; done

FROM scratch
COPY --from=build /gate /
ENV PATH=/bin
# A numeric user, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["railwright-gate"]
