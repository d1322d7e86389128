# The default image holds the binary, CA roots and a shell. `--target playwright` can also verify fixes.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-alpine
ARG BASE_IMAGE=docker.io/library/alpine:3.23
ARG PLAYWRIGHT_IMAGE=mcr.microsoft.com/playwright:v1.66.1
# `source` compiles the checkout; `prebuilt` takes dist/testmend-amd64 or dist/testmend-arm64.
ARG BINARY=source

FROM ${BUILD_IMAGE} AS build
RUN apk add --no-cache bash binutils make musl-dev perl linux-headers
WORKDIR /src
COPY Cargo.toml Cargo.lock README.md ./
COPY scripts/build-static scripts/
COPY src src
RUN scripts/build-static /testmend

FROM scratch AS source
COPY --from=build /testmend /testmend

FROM scratch AS prebuilt
ARG TARGETARCH
COPY --chmod=755 dist/testmend-${TARGETARCH} /testmend

FROM ${BINARY} AS binary

# Neither image sets USER: GitHub's container steps can reach the checkout only as root.
FROM ${PLAYWRIGHT_IMAGE} AS playwright
COPY --from=binary /testmend /usr/local/bin/testmend
ENTRYPOINT ["testmend"]
CMD ["run"]

FROM ${BASE_IMAGE} AS default
COPY --from=binary /testmend /usr/local/bin/testmend
ENTRYPOINT ["testmend"]
CMD ["run"]
