# Debian, not Alpine: the file-locking library is built for glibc.
FROM node:26-trixie-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:26-trixie-slim
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/amba-twitter.js /usr/local/bin/amba-twitter
WORKDIR /data
# Through this link the settings come from /project, if they exist, and relative paths lead to /data.
RUN ln -s /project/amba-twitter.yaml /data/amba-twitter.yaml && chown -h 1000:1000 /data /data/*
USER 1000:1000
CMD ["amba-twitter", "--help"]
