# `docker compose up` starts llama.cpp on the CPU. Name llamacpp-cuda or vllm to start that instead.
# Settings go in a file .env beside this one. See docs/deployment.md.
name: sakura

x-server: &server
  env_file:
    - { path: .env, required: false }
  environment:
    SAKURA_PORT: ${SAKURA_PORT:-8080}
  ports:
    - ${SAKURA_PORT:-8080}:${SAKURA_PORT:-8080}
  volumes:
    - data:/data
  restart: unless-stopped
  # The server's drain_timeout, and then the time that its jobs and its engine take to stop.
  stop_grace_period: 1m
  read_only: true
  tmpfs:
    - /tmp:exec,mode=1777 # Compiled kernels are loaded from here.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-build: &build
  context: ..
  dockerfile: deploy/Dockerfile

x-gpus: &gpus
  resources:
    reservations:
      devices:
        - { driver: nvidia, count: all, capabilities: [gpu] }

services:
  llamacpp:
    <<: *server
    build: *build

  llamacpp-cuda:
    <<: *server
    profiles: [llamacpp-cuda]
    build: { <<: *build, args: { ENGINE: llamacpp-cuda } }
    deploy: *gpus

  vllm:
    <<: *server
    profiles: [vllm]
    build: { <<: *build, args: { ENGINE: vllm } }
    deploy: *gpus
    shm_size: 8g # vLLM's processes talk through shared memory.

volumes:
  data:
