ARG GO_IMAGE=golang:1.27

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=${VERSION}" -o /hookbus ./cmd/hookbus

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /hookbus /hookbus
USER 65532:65532
# Probes and Prometheus come from outside the container. Do not publish this port.
ENV HOOKBUS_ADMIN_LISTEN=:9090
EXPOSE 8080 9090
HEALTHCHECK --interval=5s --timeout=5s --start-period=20s CMD ["/hookbus", "health"]
ENTRYPOINT ["/hookbus"]
CMD ["serve"]
