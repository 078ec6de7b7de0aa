# From the repository's root: docker build --file deploy/Dockerfile --tag streamproc .
FROM python:3.14-slim AS build
COPY . /source
RUN python -m venv /opt/streamproc && /opt/streamproc/bin/pip install --no-cache-dir '/source[all]'

FROM python:3.14-slim
COPY --from=build /opt/streamproc /opt/streamproc
# The wheel of `implicit` links to OpenMP, which the slim image lacks.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home --home-dir /data streamproc
# By number, so that Kubernetes can tell that it is not root.
USER 10001
WORKDIR /data
VOLUME /data
ENV PATH=/opt/streamproc/bin:$PATH STREAMPROC_HOME=/data/home NUMBA_CACHE_DIR=/data/kernels
EXPOSE 9464
ENTRYPOINT ["streamproc"]
CMD ["worker", "--host", "0.0.0.0", "--port", "9464"]
