# See docs/docker.md.
name: amba-twitter

# Included from the repository's folder, so that its .env also sets PARSERS and the like.
include:
  - path: services.yaml
    project_directory: ..
