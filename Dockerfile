ARG BASE=node:24-slim

# The bundles are plain JavaScript, so one build serves every architecture.
FROM --platform=$BUILDPLATFORM ${BASE} AS build
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund && npm run build

FROM ${BASE}
LABEL org.opencontainers.image.title="brupop-ts" \
      org.opencontainers.image.description="Updates Bottlerocket nodes in place" \
      org.opencontainers.image.licenses="Apache-2.0"
ENV NODE_ENV=production UV_USE_IO_URING=0
WORKDIR /app
COPY --from=build --chmod=0444 /src/dist/agent.cjs /src/dist/apiserver.cjs /src/dist/controller.cjs /src/LICENSE ./
USER 65532:65532
ENTRYPOINT ["node"]
CMD ["/app/controller.cjs"]
