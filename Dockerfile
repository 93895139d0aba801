# The full image has the compiler that better-sqlite3 needs when it has no prebuilt binary.
FROM node:24-bookworm AS build
WORKDIR /app
COPY package.json package-lock.json ./
# Scripts stay off because the root's own would build source that is not here yet.
RUN npm ci --ignore-scripts --no-audit --no-fund && npm rebuild better-sqlite3
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
# As variables, these hold for `backup`, `proxy` and a `serve` with flags of your own too.
ENV NODE_ENV=production A2ASCOPE_HOST=0.0.0.0 A2ASCOPE_DATA=/data
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/sdk/package.json sdk/
COPY --from=build /app/sdk/dist sdk/dist
COPY --from=build /app/collector/bin collector/bin
COPY --from=build /app/collector/dist collector/dist
COPY --from=build /app/dashboard/dist dashboard/dist
COPY --from=build /app/examples/dist examples/dist
RUN chmod +x collector/bin/a2ascope.js \
  && ln -s /app/collector/bin/a2ascope.js /usr/local/bin/a2ascope \
  && install -d -o node -g node /data

# The image's `node` user, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 4318
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.A2ASCOPE_PORT || 4318}/healthz`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
# `run` and `proxy` end by the signal that stopped them, which process 1 cannot do.
ENTRYPOINT ["tini", "-s", "--", "a2ascope"]
# It will not start without tokens, or A2ASCOPE_ALLOW_ANONYMOUS=true.
CMD ["serve"]
