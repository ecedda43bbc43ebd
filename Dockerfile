# `rimeid serve`, with every store. examples/kubernetes/serve.yaml runs it.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN CARGO_PROFILE_RELEASE_STRIP=true cargo build --locked --release -p rimeid -F cli --bin rimeid

# glibc and root certificates, with no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/rimeid /usr/local/bin/rimeid
COPY LICENSE-APACHE LICENSE-MIT /usr/share/doc/rimeid/
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV RIMEID_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/rimeid"]
CMD ["serve"]
