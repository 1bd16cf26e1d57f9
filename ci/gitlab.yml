# The kernel matrix for GitLab CI. Use it from .gitlab-ci.yml with `include: ci/gitlab.yml`.
# Set the variable KSPEC_IMAGE to an image of the stage tools of ci/Dockerfile. The GPU lanes need runners with the tags gpu and sm80 or sm90.
stages: [build, run, merge]

default:
  image: $KSPEC_IMAGE

build:
  stage: build
  script: [ci/kspec-ci build]
  artifacts:
    paths: [bin/ci]
    expire_in: 1 week

emulator:
  stage: run
  timeout: 1h
  parallel:
    matrix:
      - SHARD: ["1", "2", "3", "4"]
  script:
    - ci/kspec-ci run emu $SHARD/4
  artifacts:
    when: always
    paths: [out/ci/shards]
    expire_in: 1 week

gpu:
  stage: run
  timeout: 1h
  tags: [gpu, $ARCH]
  parallel:
    matrix:
      - ARCH: [sm80, sm90]
        CUDA: ["12.2", "13.0"]
        SHARD: ["1", "2", "3", "4"]
  script:
    - ci/kspec-ci run $ARCH-cuda$CUDA $SHARD/4
  artifacts:
    when: always
    paths: [out/ci/shards]
    expire_in: 1 week

merge:
  stage: merge
  when: always
  script:
    - ci/kspec-ci merge 4 emu sm{80,90}-cuda{12.2,13.0}
  artifacts:
    when: always
    paths: [out/ci/report.html, out/ci/results.json, out/ci/bench]
    reports:
      junit: out/ci/junit.xml
