# From the repository's root: docker build -f deploy/Dockerfile -t REGISTRY/railwright:0.1.0 .
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY controller controller
COPY intents intents
COPY templates templates
RUN python -m venv /opt/railwright \
 && /opt/railwright/bin/pip install --no-cache-dir --constraint constraints.txt '.[yang]'

FROM ${BASE}
RUN groupadd --gid 65532 railwright \
 && useradd --uid 65532 --gid 65532 --no-create-home --shell /usr/sbin/nologin railwright
COPY --from=build /opt/railwright /opt/railwright
ENV PATH=/opt/railwright/bin:$PATH PYTHONUNBUFFERED=1
# A number, so that a kubelet can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["railwright"]
