# GoReleaser builds this image around a finished binary. Alpine brings the CA
# certificates, and the shell that CI systems need to run a job in it.
FROM alpine:3.22
# For encrypted Variables. sops runs gpg for PGP keys.
RUN apk add --no-cache sops gnupg
COPY jobctl /usr/local/bin/jobctl
ENV HOME=/tmp
USER 65532:65532
WORKDIR /tmp
ENTRYPOINT ["jobctl"]
