# The worker's image. From the repository's root:
#
#   docker build -f ops/Dockerfile -t waybill .
#
# or from the root of an unpacked release archive, which compiles nothing:
#
#   docker build -f ops/Dockerfile -t waybill --target from-archive .

ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm
ARG RUNTIME_IMAGE=gcr.io/distroless/cc-debian12:nonroot

FROM ${RUNTIME_IMAGE} AS runtime
LABEL org.opencontainers.image.title="Waybill" \
      org.opencontainers.image.description="Enriches parcel consignments from Kafka, exactly once" \
      org.opencontainers.image.licenses="MIT OR Apache-2.0"
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV WAYBILL_LISTEN=0.0.0.0:9464
EXPOSE 9464
ENTRYPOINT ["/usr/local/bin/waybill"]
CMD ["run"]

FROM runtime AS from-archive
COPY waybill /usr/local/bin/
COPY docs/data-sources.md LICENSE-* /usr/share/doc/waybill/

FROM ${BUILD_IMAGE} AS build
RUN rustup component add llvm-tools
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    ops/release --out /dist && mv /dist/waybill-*/ /release

FROM runtime
COPY --from=build /release/waybill /usr/local/bin/
COPY --from=build /release/docs/data-sources.md /release/LICENSE-* /usr/share/doc/waybill/
