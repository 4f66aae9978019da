# Debian, not Alpine: the file-locking library is built for glibc.
FROM node:26-trixie-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN node tools/build.js && node tools/build.js share-files \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:26-trixie-slim
# A new volume takes its owner from these. They stay empty: containers would race to copy a file.
RUN install -d -o 1000 -g 1000 /data /shared/fetcher /shared/parser \
  && ln -s /app/dist/amba-twitter.js /usr/local/bin/amba-twitter
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
WORKDIR /data
USER 1000:1000
CMD ["amba-twitter", "--help"]
