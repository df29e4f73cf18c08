# PostgreSQL with the extension, built from the checkout that is the build's context.
FROM postgres:17-bookworm AS base

FROM base AS build
WORKDIR /source
COPY scripts scripts
RUN scripts/deps.sh build deb
COPY Makefile LICENSE sparkimpact.control ./
COPY debian debian
COPY mk mk
COPY sql sql
COPY src src
RUN make deb

FROM base
COPY --from=build /source/build/*.deb /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*

# The image runs these once, when it creates the database.
RUN echo 'CREATE EXTENSION sparkimpact;' >/docker-entrypoint-initdb.d/1-extension.sql
COPY --chown=postgres deploy/grafana/login.sql /docker-entrypoint-initdb.d/2-grafana-login.sql
