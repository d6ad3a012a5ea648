# From the repository's root: docker build -f deploy/Dockerfile -t REGISTRY/railwright:0.1.0 .
ARG BASE=python:3.11-slim-bookworm

# Dependencies have their own stage, so that a source change does not fetch them again.
FROM ${BASE} AS dependencies
WORKDIR /source
COPY pyproject.toml constraints.txt ./
RUN python -m venv /opt/installer \
 && python -m venv --without-pip /opt/railwright \
 && python -c "import tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
print(*project['dependencies'], *project['optional-dependencies']['yang'], sep='\n')" > needed.txt \
 && /opt/installer/bin/pip --python /opt/railwright install --no-cache-dir --no-compile \
    --constraint constraints.txt --requirement needed.txt \
 && find /opt/railwright -type d -name tests -prune -exec rm -r {} + \
 && python -m compileall -q -j 0 /opt/railwright/lib

FROM dependencies AS build
COPY README.md ./
COPY controller controller
COPY intents intents
COPY templates templates
RUN /opt/installer/bin/pip --python /opt/railwright install --no-cache-dir --no-deps .

FROM ${BASE}
# The base image has no bytecode, so with a read-only root each start would compile its imports.
RUN echo railwright:x:65532:65532::/nonexistent:/usr/sbin/nologin >> /etc/passwd \
 && echo railwright:x:65532: >> /etc/group \
 && python -m compileall -q -j 0 -x '/(test|tests|site-packages|idlelib|lib2to3|tkinter)/' \
    "$(python -c "import sysconfig; print(sysconfig.get_path('stdlib'))")"
COPY --from=build /opt/railwright /opt/railwright
ENV PATH=/opt/railwright/bin:$PATH PYTHONUNBUFFERED=1
# A numeric user, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["railwright"]
