# The base needs Python 3.11 or later as `python3`, with its venv module.
ARG BASE_IMAGE=docker.io/library/python:3.14-slim

FROM ${BASE_IMAGE} AS build
RUN python3 -m venv /tools && /tools/bin/pip install --no-cache-dir 'uv>=0.13,<0.14'
ENV UV_PROJECT_ENVIRONMENT=/app UV_PYTHON=python3 UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN /tools/bin/uv sync --frozen --no-default-groups --no-install-project
COPY README.md ./
COPY operator/ operator/
RUN /tools/bin/uv sync --frozen --no-default-groups --no-editable

FROM ${BASE_IMAGE}
COPY --from=build /app /app
# The official images come without the standard library's bytecode, and a read-only root can't
# add it later, so every start would compile it again.
RUN python3 -c "import compileall, re, sysconfig; compileall.compile_dir(sysconfig.get_path('stdlib'), quiet=2, rx=re.compile('/(tests?|site-packages|idlelib)/'))"
ENV PATH=/app/bin:$PATH PYTHONDONTWRITEBYTECODE=1 RESOURCE_POLICY_METRICS_ADDRESS=:8080 \
    RESOURCE_POLICY_WEBHOOK_ADDRESS=:10250
USER 65532:65532
EXPOSE 8080 10250
ENTRYPOINT ["resource-policy"]
CMD ["run"]
