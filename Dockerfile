# The worker of docker-compose.yml. Debian, not Alpine: Temporal's native core needs glibc.
FROM node:22.16.0-bookworm-slim
WORKDIR /app

# With the dev dependencies: the build needs TypeScript, and the example reads vega-datasets.
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --include=dev --no-audit --no-fund && npm cache clean --force

COPY . .
RUN node scripts/build.mjs

USER node
CMD ["node", "dist/cli/main.js", "worker", "--config", "examples/flights/backfill.config.ts"]
