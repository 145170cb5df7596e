# From the repository's root:  docker build -f examples/team/Dockerfile -t maitre .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
RUN CGO_ENABLED=0 go build -trimpath -o /out/maitre ./cmd/maitre

# For servers that need npx or uvx, start from an image that has them.
FROM debian:13-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/maitre /usr/local/bin/
RUN install -d -o 65532 -g 65532 /var/lib/maitre
USER 65532:65532
ENV HOME=/var/lib/maitre MAITRE_DATA_DIR=/var/lib/maitre MAITRE_CONFIG=/etc/maitre/maitre.yaml
EXPOSE 8080
ENTRYPOINT ["maitre"]
CMD ["serve", "--http", "0.0.0.0:8080", "--console"]
