# From the repository's root:
#   docker build -f deploy/Dockerfile -t notesieve:cpu .
#   docker build -f deploy/Dockerfile -t notesieve:cuda --build-arg TORCH=cuda .
# torch's CUDA wheels bring their own libraries, so all variants share a base and the host needs only the driver.
FROM python:3.12-slim-bookworm AS base

FROM base AS source
WORKDIR /source
COPY . .
RUN python -m deploy.light --list > /light.txt

FROM base AS build
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 VIRTUAL_ENV=/opt/notesieve
RUN pip install --no-cache-dir "uv>=0.9" && uv venv $VIRTUAL_ENV
WORKDIR /source
# Libraries come first, so that a change to the code does not download them again.
COPY --from=source /source/pyproject.toml /light.txt ./
# `cuda` is PyPI's build, which every release of torch has. An index such as cu128 ends when torch drops that CUDA.
ARG TORCH=none
RUN case "$TORCH" in \
      none) uv pip install -r light.txt ;; \
      cuda) uv pip install -r pyproject.toml ;; \
      *) uv pip install -r pyproject.toml --torch-backend "$TORCH" ;; \
    esac
COPY . .
RUN uv pip install --no-deps .

FROM base
# Numbered, as Kubernetes can't tell that a named user isn't root. torch looks the name up.
RUN useradd --uid 10001 --user-group --create-home notesieve
COPY --from=build /opt/notesieve /opt/notesieve
# Only /tmp is written to, so the rest can be read-only.
ENV PATH=/opt/notesieve/bin:$PATH XDG_CACHE_HOME=/tmp/cache NOTESIEVE_METRICS_HOST=0.0.0.0
# GKE mounts the GPU's driver here, and tells the loader nothing of it.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 10001:10001
WORKDIR /home/notesieve
EXPOSE 9464 9465 8080
ENTRYPOINT ["notesieve"]
CMD ["worker"]
