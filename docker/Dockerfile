# docker build -f docker/Dockerfile -t slidemill .
FROM debian:12 AS build
COPY . /source
RUN /source/scripts/package.sh

FROM debian:12-slim
COPY --from=build /source/build/slidemill_*.deb /tmp/
RUN apt-get update \
 && apt-get install -y --no-install-recommends /tmp/slidemill_*.deb \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/*
ENTRYPOINT ["slidemill"]
