# Every image, built from the repository's root. See docs/deployment.md.
# Distributions withdraw old versions of a package, so apt's are not pinned.
# hadolint global ignore=DL3008

# One of the three stages below.
ARG ENGINE=llamacpp
ARG PYTHON_IMAGE=python:3.12-slim-trixie
ARG LLAMACPP_CUDA_IMAGE=ghcr.io/ggml-org/llama.cpp:server-cuda-b9246
ARG VLLM_IMAGE=vllm/vllm-openai:v0.32.0

FROM ${PYTHON_IMAGE} AS llamacpp
ENV PATH=/opt/llama.cpp:$PATH
ENV IMAGE_PACKAGES=libgomp1

# The release that `sakura engine install` fetches has no CUDA build for Linux, so this one is the makers' image.
FROM ${LLAMACPP_CUDA_IMAGE} AS llamacpp-cuda
ENV PATH=/app:$PATH LD_LIBRARY_PATH=/app:$LD_LIBRARY_PATH
ENV IMAGE_PACKAGES=python3-venv

# vLLM compiles kernels as it starts. Its makers' image has what that takes: gcc, Python's headers and nvcc.
FROM ${VLLM_IMAGE} AS vllm
ENV SAKURA_VLLM=true
# Not with the extra `vllm`: runpod needs a newer FastAPI than vLLM allows. pip complains, but vLLM serves no HTTP here.
ENV IMAGE_EXTRAS="[runpod]"

# hadolint ignore=DL3006
FROM ${ENGINE}
ARG ENGINE

# hadolint ignore=SC2086
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tini ${IMAGE_PACKAGES} \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 sakura \
    && useradd --uid 10001 --gid sakura --no-log-init --home-dir /data sakura \
    && install -d -o sakura -g sakura /data

# The environment sees the base's vLLM, and leaves the base's own packages as they are.
RUN --mount=type=bind,target=/src \
    python3 -m venv --system-site-packages /opt/sakura/venv \
    && /opt/sakura/venv/bin/pip install --no-cache-dir "/src${IMAGE_EXTRAS}"
ENV PATH=/opt/sakura/venv/bin:$PATH

RUN if [ "$ENGINE" = llamacpp ]; then \
        sakura engine install --build cpu --data_dir /tmp/engine \
        && mv /tmp/engine/llama.cpp/*-cpu /opt/llama.cpp \
        && rm -r /tmp/engine; \
    fi

# A baked model lies beside the entry point, where no volume hides it.
ARG MODEL_NAME
ARG MODEL_REVISION
ARG HF_ENDPOINT
RUN --mount=type=secret,id=HF_TOKEN \
    if [ -n "$MODEL_NAME$MODEL_REVISION" ]; then \
        HF_TOKEN_PATH=/run/secrets/HF_TOKEN sakura models pull --data_dir /opt/sakura \
            ${MODEL_NAME:+"$MODEL_NAME"} ${MODEL_REVISION:+--revision "$MODEL_REVISION"}; \
    fi

COPY --chmod=644 deploy/entrypoint.py deploy/healthcheck.py /opt/sakura/

# As the home, the volume also keeps Hugging Face's cache and compiled kernels. torch needs USER under `--user`.
ENV HOME=/data USER=sakura XDG_DATA_HOME=/data
USER 10001:10001
WORKDIR /data
VOLUME /data

HEALTHCHECK --timeout=10s --start-period=1h CMD ["python", "/opt/sakura/healthcheck.py"]
# tini reaps what a dead engine leaves behind.
ENTRYPOINT ["tini", "-s", "--", "python", "/opt/sakura/entrypoint.py"]
