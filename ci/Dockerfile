# docker build -f ci/Dockerfile -t kspec-ci .                    the sources and the built programs, for Kubernetes
# docker build -f ci/Dockerfile -t kspec-tools --target tools .  only Go and micromamba, for GitLab
FROM mambaorg/micromamba:2.3.2 AS micromamba

FROM golang:1.26-bookworm AS tools
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
# NVIDIA's container runtime supplies the driver.
ENV KSPEC_CACHE=/var/cache/kspec NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM tools AS programs
WORKDIR /src
COPY . .
RUN ci/kspec-ci build && bin/ci/kspec setup --cuda 12.2 && bin/ci/kspec setup --cuda 13.0 && micromamba clean --all --yes
CMD ["ci/kspec-ci", "run", "emu", "1/1"]
